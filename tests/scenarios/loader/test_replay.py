"""The replay of the loader's search, compared with the real loader."""

import json
import os
import random
import shutil
from collections import Counter
from pathlib import Path

import doubles
import layouts
import pytest
import sandbox
from harness import CUDAWHY, Machine, calling

LAYOUTS = int(os.environ.get("CUDAWHY_TEST_LAYOUTS", "200"))


def with_cache(machine, root, directories):
    """The prefix that gives a command its own ld.so.cache, made by the real ldconfig."""
    if directories is None or sandbox.why_unusable():
        return []
    (root / "cache").touch()
    (root / "conf").write_text("".join(f"{directory}\n" for directory in directories))
    if directories:
        ldconfig = shutil.which("ldconfig") or "/sbin/ldconfig"
        read_only = ["bwrap", "--ro-bind", "/", "/", "--bind", root, root]
        machine.run(*read_only, ldconfig, "-X", "-C", root / "cache", "-f", root / "conf")
    return [*sandbox.BUBBLEWRAP, "--ro-bind", root / "cache", "/etc/ld.so.cache"]


def compare_with_the_loader(root, layout, ways):
    machine = Machine(root / "cwd")
    words = with_cache(machine, root, layout.cached_directories)
    settings = [f"{name}={value}" for name, value in layout.variables.items() if value is not None]
    # As arguments, so that the layout's libraries cannot get into bubblewrap itself.
    run = machine.run(*words, "env", *settings, CUDAWHY, "--format", "json", *layout.command)
    *errors, last = run.stderr.splitlines()
    report = json.loads(last)
    if run.returncode:
        culprit = Path(errors[-1].split(": ")[2]).name
        (cause,) = [f for f in report["findings"] if f["severity"] == "cause"]
        assert culprit in cause["summary"], errors
        ways["died before main"] += 1
        return
    assert [f["evidence"] for f in report["findings"] if f["code"] == "replay-differs"] == []
    mapped = [line[7:] for line in run.stdout.splitlines() if line.startswith("mapped ")]
    ours = {(root / "cwd" / path).resolve() for path in mapped if Path(path).name in layouts.NAMES}
    explained = [entry for entry in report["libraries"] if entry["found_by"]]
    assert ours <= {Path(entry["path"]).resolve() for entry in explained}
    for entry in explained:
        if Path(entry["path"]).name in layouts.NAMES:
            ways[entry["found_by"].split(" of ")[0]] += 1
            ways["over another copy"] += bool(entry["lost"])


@pytest.mark.slow
def test_random_layouts(tmp_path):
    program = layouts.Template(tmp_path / "program")
    library = layouts.Template(tmp_path / "library", "-shared", "-fPIC", LIBRARY=1)
    ways = Counter()
    for seed in range(LAYOUTS):
        root = tmp_path / str(seed)
        print("layout", root)
        compare_with_the_loader(
            root, layouts.make(random.Random(seed), root, program, library), ways
        )
        shutil.rmtree(root)
    print(ways)
    common = {"RPATH", "LD_LIBRARY_PATH", "RUNPATH", "ld.so.cache", "its path", "over another copy"}
    assert {way for way, count in ways.items() if count >= 10} >= common | {"died before main"}


def test_who_asked_which_entry_won_and_which_copies_lost(bare_machine, env, tmp_path):
    own = doubles.library(tmp_path / "app/libcufft.so.11")
    foreign = doubles.library(tmp_path / "foreign/libcufft.so.11")
    extension = doubles.library(tmp_path / "app/extension.so", needs=[own], runpath="$ORIGIN")
    run = bare_machine.trace(env.python, "-c", calling(extension), LD_LIBRARY_PATH=foreign.parent)
    entry = run.library("libcufft.so.11")
    assert (entry["asked_by"], entry["found_by"]) == (str(extension), "LD_LIBRARY_PATH")
    assert entry["lost"] == [
        {"path": str(own), "found_by": "RUNPATH of extension.so", "problem": None}
    ]
    for shown in ["log"], ["report", "-v"]:
        text = bare_machine.cudawhy(*shown, run.trace).stdout
        assert "for extension.so, by LD_LIBRARY_PATH\n" in text
        assert f"instead of {own} (RUNPATH of extension.so)\n" in text


@pytest.mark.parametrize("moves", [True, False])
def test_what_was_seen_wins_over_the_replay(bare_machine, env, tmp_path, moves):
    doubles.library(tmp_path / "lib/libcufft.so.11")
    there = doubles.library(tmp_path / "other/lib/libcufft.so.11")
    code = "import os; os.chdir('other')\n" * moves + calling("libcufft.so.11")
    run = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH="lib")
    assert (run.verdict, run.library("libcufft.so.11")["path"] == str(there)) == ("clean", moves)
    assert [note["code"] for note in run.findings("note")] == ["replay-differs"] * moves
