"""The man page and the completion have all that `--help` has, and the completion works in bash."""

import os
import pty
import re
import select
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import CUDAWHY, TIME_LIMIT

ROOT = Path(__file__).resolve().parents[3]
PAGE = ROOT / "docs/cudawhy.1"
COMPLETION = ROOT / "analyzer/release/completion.bash"


def output_of(*command):
    run = subprocess.run(command, capture_output=True, text=True, timeout=TIME_LIMIT)
    assert (run.returncode, run.stderr) == (0, "")
    return run.stdout


def options_in(text):
    return set(re.findall(r"(?<![\w-])(--[a-z][a-z-]+|-[a-z])\b", text))


def declared_options(subcommand):
    """The options in the usage line and the table. The prose also names other programs' options."""
    text = output_of(CUDAWHY, subcommand, "--help")
    rows = re.findall(r"^  (-\S+(?: \S+)*)", text, re.M)
    return options_in(" ".join([text.split("\n\n")[0], *rows]))


def accepted_values(subcommand, option):
    """The values that the program lists in its error for a wrong one."""
    command = [CUDAWHY, subcommand, option, "?"]
    error = subprocess.run(command, capture_output=True, text=True, timeout=TIME_LIMIT).stderr
    return set(re.split(", | or ", re.search(r"takes (.*), not '", error)[1]))


HELP = output_of(CUDAWHY, "--help")
SUBCOMMANDS = re.findall(r"^  ([a-z]+)  ", HELP, re.M)
FLAGS = set(re.findall(r"^  (--[a-z]+) ", HELP, re.M))


@pytest.fixture(scope="module")
def sections():
    """The text under each heading of the rendered page. Any warning fails."""
    text = output_of("groff", "-man", "-ww", "-Tascii", "-P-cbou", PAGE)
    parts = re.split(r"^(?:   )?(\S.*)\n", text, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def complete(*words):
    """The completions of the last word. Pass the words as bash would split them."""
    script = 'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))\n'
    script += '_cudawhy "$1" "${@: -1}"; printf "%s\\n" "${COMPREPLY[@]}"'
    return set(output_of("bash", "-c", script, "bash", COMPLETION, CUDAWHY, *words).split())


def test_the_subcommands_and_flags(sections):
    assert {"run", "check", "explain"} < set(SUBCOMMANDS) <= complete("")
    assert {"--version", "--schema", "--shim", "--notices"} <= FLAGS
    assert complete("-") >= FLAGS
    assert options_in(sections["OPTIONS"]) >= FLAGS
    for name in SUBCOMMANDS:
        assert re.search(rf"cudawhy \[?{name}\b", sections["SYNOPSIS"])


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_each_subcommands_options(sections, subcommand):
    declared = declared_options(subcommand)
    assert declared > {"-h", "--help"} or subcommand in ("log", "explain")
    assert declared == complete(subcommand, "-") - FLAGS
    # The page describes a shared option once, and names it by its first spelling after that.
    named = options_in(sections[subcommand]) | {"-h"}
    for short, long in ("-h", "--help"), ("-o", "--output"), ("-v", "--verbose"):
        named |= {long} if short in named else set()
    assert declared <= named
    for option in declared & {"--format", "--fail-on"}:
        values = accepted_values(subcommand, option)
        assert values == complete(subcommand, option, "")
        description = re.search(rf"^ +{option} [A-Z]+\n(.*?)\n\n", sections["run"], re.M | re.S)[1]
        assert values <= set(re.findall(r"\w+", description))


def names_in_help(subcommand):
    text = output_of(CUDAWHY, subcommand, "--help")
    return set(re.findall(r"\w+", re.search(r"^Names for \S+:(.*?)\.$", text, re.M | re.S)[1]))


def test_the_help_and_the_completion_have_the_requirements_that_check_takes(machine):
    error = machine.cudawhy("check", "--require", "?").stderr
    accepted = set(re.search(r"one of (.*?);", error)[1].split(", "))
    assert {"vram", "cudnn", "torch"} < accepted
    assert names_in_help("check") == complete("check", "--require", "") == accepted


def test_the_help_and_the_completion_have_libraries_that_explain_takes(machine):
    names = names_in_help("explain")
    assert {"cuda", "cudnn", "nccl"} < names <= complete("explain", "")
    assert [name for name in names if machine.cudawhy("explain", name, "0").returncode] == []


def test_every_findings_code_is_offered():
    codes = set(
        re.findall(r"^#+ `?([a-z]+-[a-z-]+)`?$", (ROOT / "docs/causes.md").read_text(), re.M)
    )
    assert "library-missing" in codes
    assert codes <= complete("explain", "")


@pytest.fixture(params=["plain bash", "bash-completion"])
def type_line(request, machine):
    """Types into an interactive bash, and returns the line as it then stands."""
    setup = [f"source {shlex.quote(str(COMPLETION))}", "complete -W '--epochs' trainer"]
    if request.param == "bash-completion":
        directories = [*os.environ.get("XDG_DATA_DIRS", "").split(":"), "/usr/share"]
        found = [Path(directory, "bash-completion/bash_completion") for directory in directories]
        if not (package := next(filter(Path.exists, found), None)):
            pytest.skip("bash-completion is not installed")
        setup.insert(0, f"source {package}")
    setup.append(r"""bind -x '"\C-t": printf "\n<<%s>>\n" "$READLINE_LINE"'""")
    directory = machine.folder
    (directory / "bashrc").write_text("\n".join(setup))
    (directory / "my trace.jsonl").touch()
    (directory / "events").mkdir()
    (directory / "events.txt").touch()
    (directory / "tools").mkdir()
    (directory / "tools/trainer").touch(mode=0o755)
    path = f"{CUDAWHY.parent}:{directory / 'tools'}:/usr/bin:/bin"

    def type_line(keys):
        ours, theirs = pty.openpty()
        command = ["setsid", "--ctty", "bash", "--rcfile", directory / "bashrc", "-i"]
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        variables = machine.environment(PATH=path, TERM="dumb", PS1="ready> ")
        seen = b""

        def expect(pattern):
            nonlocal seen
            while not (match := re.search(pattern, seen)):
                assert select.select([ours], [], [], TIME_LIMIT)[0], seen
                seen += os.read(ours, 4096)
            return match

        with subprocess.Popen(command, cwd=directory, env=variables, **streams) as bash:
            try:
                expect(rb"[>$#] $")
                os.write(ours, f"{keys}\x14".encode())
                return expect(rb"<<(.*)>>")[1].decode()
            finally:
                bash.kill()
                os.close(ours)
                os.close(theirs)

    type_line.has_the_package = request.param == "bash-completion"
    return type_line


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ("cudawhy expl\tlibrary-unr\t", "cudawhy explain library-unreachable "),
        ("cudawhy --fail\tc\ttraine\t", "cudawhy --fail-on cause trainer "),
        ("cudawhy report --format=ma\tmy\t", r"cudawhy report --format=markdown my\ trace.jsonl "),
        ("cudawhy diff --format=\th\t", "cudawhy diff --format=html "),
        ("cudawhy run -o my\t-- traine\t", r"cudawhy run -o my\ trace.jsonl -- trainer "),
        ("cudawhy --format=json ./too\t\t", "cudawhy --format=json ./tools/trainer "),
        ("cudawhy check --require torch,vr\t", "cudawhy check --require torch,vram"),
        ("cudawhy collect ev\t", "cudawhy collect events/"),
        ("cudawhy share x --hi\tmy\t", "cudawhy share x --hide my"),
        ("cudawhy run cat --retr\t", "cudawhy run cat --retr"),
        ("cudawhy run cat my\t", r"cudawhy run cat my\ trace.jsonl "),
    ],
)
def test_typing(type_line, keys, line):
    assert type_line(keys) == line


def test_the_traced_command_gets_its_own_completion(type_line):
    ending = "ochs " if type_line.has_the_package else ""
    for before in "cudawhy", "cudawhy run -v --format=json --":
        assert type_line(f"{before} trainer --ep\t") == f"{before} trainer --ep{ending}"
