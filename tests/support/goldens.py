"""Golden traces: stored traces in tests/rules/CODE/, each with the reports that it must give.

    goldens.py add CODE NAME TRACE   scrubs TRACE, and stores it with its reports as CODE/NAME
    goldens.py rewrite               rewrites every expected report; `make goldens` runs this

A golden gives a finding with the code of its directory, unless its name starts with "healthy".
Such a twin is a similar run without the fault. The traces in no-finding/ give only a verdict.

Other parts of a name:

    over-X     the rule for X also applies, and loses; tests/unit/test_precedence.c checks this
    behind-X   the first finding is X, and a deeper cause replaces it
    beside-X   X is reported too
    real-      NVIDIA's own libraries ran, rather than test doubles
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pins
import reports
from harness import CUDAWHY, TIME_LIMIT

ROOT = Path(__file__).resolve().parents[2]
GOLDENS = ROOT / "tests/rules"
NO_FINDING = "no-finding"
HOME, PROJECT = "/home/user", "/home/user/project"
JSON_LINE_WIDTH = 200

# Paths under these directories say nothing about the machine that made a trace.
NEUTRAL_PATH = re.compile(
    r"/(bin|dev|etc|lib|lib64|nowhere|opt|proc|sbin|sys|usr|\.singularity\.d|home/(me|user\d*))(/|$)"
)
NEUTRAL_FIELDS = {"host": r"example|host\d+", "boot": r"boot\d+", "user": r"root|user\d*"}
ABSOLUTE_PATH = re.compile(r"""(?:^|(?<=[\s:;='"(]))/[\w.+-][\w./+-]*""")


def traces():
    return sorted(GOLDENS.glob("*/*.jsonl"))


def is_healthy(trace):
    return trace.name.startswith("healthy")


def _report(trace_text, *options):
    run = subprocess.run(
        [CUDAWHY, "report", *options, "-"],
        input=trace_text,
        capture_output=True,
        encoding="utf-8",
        env={},
        timeout=TIME_LIMIT,
    )
    if run.returncode not in (0, 1) or run.stderr:
        raise RuntimeError(f"cudawhy report exited with {run.returncode}: {run.stderr}")
    return run.stdout


def _wrapped(value, indent=""):
    """Formats JSON over several lines, so that a diff shows which value changed."""
    compact = json.dumps(value, ensure_ascii=False)
    if len(compact) <= JSON_LINE_WIDTH or not isinstance(value, dict | list):
        return compact
    inner = indent + " "
    if isinstance(value, dict):
        lines, brackets = [f'"{key}": {_wrapped(v, inner)}' for key, v in value.items()], "{}"
    else:
        lines, brackets = [_wrapped(item, inner) for item in value], "[]"
    body = ",\n".join(inner + line for line in lines)
    return f"{brackets[0]}\n{body}\n{indent}{brackets[1]}"


def current_reports(trace):
    """Maps the path of each of a golden's expected reports to what this build prints."""
    text = trace.read_text("utf-8")
    report = json.loads(_report(text, "--format", "json"))
    return {
        trace.with_suffix(".expected.txt"): _report(text),
        trace.with_suffix(".expected.json"): _wrapped(report) + "\n",
    }


def write_reports(trace):
    for path, text in current_reports(trace).items():
        path.write_text(text, "utf-8")


def _records(trace_text):
    return [json.loads(line) for line in trace_text.splitlines()]


def _strings(record):
    for value in record.values():
        yield from (v for v in (value if isinstance(value, list) else [value]) if type(v) is str)


def machine_details(trace_text):
    """Returns the paths, host names, user names and boot ids that are not neutral ones."""
    found = set()
    for record in _records(trace_text):
        paths = ABSOLUTE_PATH.findall("\n".join(_strings(record)))
        found |= {path for path in paths if not NEUTRAL_PATH.match(path)}
        for key, neutral in NEUTRAL_FIELDS.items():
            if key in record and not re.fullmatch(neutral, record[key]):
                found.add(record[key])
    return sorted(found)


def _numbered(originals, name):
    """Maps each distinct original to NAME, NAME2, NAME3 and so on."""
    return {old: f"{name}{n if n > 1 else ''}" for n, old in enumerate(dict.fromkeys(originals), 1)}


def _neutral_directories(trace_text):
    """Maps this machine's directories, and those of the traced run, to neutral ones."""
    cache = pins.cache_folder().resolve()
    temporary = re.escape(str(Path(tempfile.gettempdir()).resolve()))
    pytest_directory = rf"{temporary}/pytest-of-[^/]+/pytest-\d+(?:/popen-gw\d+)?"
    staged_environment = rf"{re.escape(str(cache))}/staged-\w+/\w+"
    mapping = {str(Path.home()): HOME, sys.base_prefix: "/opt/python", str(cache): "/opt/wheels"}
    mapping |= {str(ROOT): f"{HOME}/cudawhy", sys.prefix: "/opt/venv"}
    mapping |= dict.fromkeys(re.findall(pytest_directory, trace_text), "/opt/scratch")
    mapping |= _numbered(re.findall(rf"{pytest_directory}/test_\w+", trace_text), PROJECT)
    mapping |= _numbered(re.findall(staged_environment, trace_text), f"{HOME}/venv")
    for record in _records(trace_text):
        if record.get("type") in ("run", "check") and "cwd" in record:
            mapping.setdefault(record["cwd"], PROJECT)
        if "home" in record:
            mapping[record["home"]] = HOME
    for directory in re.findall(r"(/[\w./+-]+)/(?:libcudawhy\.so|cudawhy-probe)", trace_text):
        mapping[directory] = "/opt/cudawhy"
    return {old: new for old, new in mapping.items() if old != "/" and not NEUTRAL_PATH.match(old)}


def scrubbed(trace_text):
    """Replaces directories, host names, the user's name and boot ids with neutral ones."""
    directories = _neutral_directories(trace_text)
    for old in sorted(directories, key=len, reverse=True):
        whole = rf"(?<![\w.+-]){re.escape(old)}(?![\w.+-])"
        trace_text = re.sub(whole, directories[old], trace_text)
    records = _records(trace_text)
    for key, neutral in NEUTRAL_FIELDS.items():
        values = dict.fromkeys(record[key] for record in records if key in record)
        for number, value in enumerate(values, 1):
            if not re.fullmatch(neutral, value):
                trace_text = trace_text.replace(f'"{key}":"{value}"', f'"{key}":"{key}{number}"')
    return trace_text


def _diagnosis(trace_text):
    return reports.diagnosis(json.loads(_report(trace_text, "--format", "json")))


def add(code, name, source):
    original = Path(source).read_text("utf-8")
    text = scrubbed(original)
    if details := machine_details(text):
        sys.exit(f"{source} still shows this machine; replace these first: {', '.join(details)}")
    if _diagnosis(text) != _diagnosis(original):
        sys.exit(f"{source} gives another diagnosis once its paths are replaced")
    trace = GOLDENS / code / f"{name}.jsonl"
    trace.parent.mkdir(exist_ok=True)
    trace.write_text(text, "utf-8")
    write_reports(trace)


def rewrite():
    """Also removes the reports of traces that are gone."""
    for trace in traces():
        write_reports(trace)
    for path in GOLDENS.glob("*/*.expected.*"):
        if not path.with_suffix("").with_suffix(".jsonl").exists():
            path.unlink()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("rewrite")
    adding = commands.add_parser("add")
    for name in "code", "name", "trace":
        adding.add_argument(name, metavar=name.upper())
    arguments = parser.parse_args()
    if arguments.command == "add":
        add(arguments.code, arguments.name, arguments.trace)
    else:
        rewrite()


if __name__ == "__main__":
    main()
