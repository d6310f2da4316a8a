"""What a trace keeps of a program's output, and what `share` keeps of that."""

import json
import sys

import pages
import pytest
from harness import SHIM

NO_MEMORY = "CUDA error: out of memory"
PYTHON = [sys.executable, "-S", "-c"]


def kept(run):
    return [(r["kind"], r.get("text"), r.get("is_final", False)) for r in run.events("output")]


def shared(machine, trace, *options):
    run = machine.cudawhy("share", trace, "-o", "-", *options, USER="jdoe")
    assert "  diagnosis    the same: " in run.stderr
    return run.stderr, run.stdout


def test_a_job_that_ended_well_keeps_only_known_messages(machine):
    script = f"echo private >&2; echo 'step 1: {NO_MEMORY}' >&2; ls /private; true"
    assert kept(machine.trace("sh", "-c", script)) == [("message", f"step 1: {NO_MEMORY}", False)]


def test_a_failed_job_keeps_the_error_of_each_failed_process(machine):
    run = machine.trace("sh", "-c", "sh -c 'echo private >&2'; sh -c 'echo no data >&2; exit 3'")
    assert kept(run) == [("last_line", "no data", True)]


@pytest.mark.parametrize(("signal", "is_final"), [("SEGV", True), ("TERM", False)])
def test_a_signal_is_learnt_from_the_parent(machine, signal, is_final):
    child = ["sh", "-c", f"echo no data >&2; kill -{signal} $$"]
    run = machine.trace(*PYTHON, f"import os\nos.spawnvp(os.P_WAIT, 'sh', {child})\nos._exit(1)")
    assert kept(run) == [("last_line", "no data", True)] * is_final


@pytest.mark.parametrize("status", [0, 1])
def test_with_a_bare_preload_the_first_process_stands_for_the_job(machine, status):
    events = machine.folder / "events"
    events.mkdir(mode=0o700)
    script = f"ls /absent; exec sh -c 'exit {status}'"
    machine.run("sh", "-c", script, LD_PRELOAD=SHIM, CUDAWHY_DIR=events)
    assert machine.cudawhy("collect", events, "-o", "t.jsonl").returncode == 0
    assert ("cannot access" in (machine.folder / "t.jsonl").read_text()) == bool(status)


def test_an_error_mentions_the_module_that_failed_to_load(machine):
    (machine.folder / "_C.so").write_text("")
    run = machine.trace(*PYTHON, "try: import _C\nexcept ImportError: pass\n_C.run()")
    (error,) = run.events("output")
    assert (error["exception"], error["mentions"]) == ("NameError", ["_C.so"])


def test_many_failing_workers_do_not_repeat_their_text(machine):
    worker = f"(echo 'private: {NO_MEMORY}' >&2; exit 1)"
    run = machine.trace("sh", "-c", f"{worker};" * 20 + "exit 1")
    assert [text for _, text, _ in kept(run)] == [f"private: {NO_MEMORY}"] * 16 + [NO_MEMORY] * 4


def test_share_keeps_known_messages_and_types_and_shows_them(machine):
    source = (
        f"try: raise OSError('patient 7: {NO_MEMORY}')\n"
        "except OSError: raise ValueError('patient 8 of jdoe, password=opensesame')"
    )
    trace = machine.trace(*PYTHON, source).trace
    said, copy = shared(machine, trace)
    assert "patient" not in said + copy
    assert f"  kept output  OSError: {NO_MEMORY}\n               ValueError\n" in said
    assert "--keep-output" in said

    said, copy = shared(machine, trace, "--keep-output")
    assert "ValueError: patient 8 of user" in said
    assert "patient 7" in copy
    assert [word for word in ("jdoe", "opensesame") if word in said + copy] == []


def test_share_reduces_logs_and_the_output_of_a_check(machine):
    records = [
        {"format": "cudawhy-trace", "version": 1},
        {"type": "trial", "name": "a", "outcome": "failed", "output": ["private", NO_MEMORY]},
        {"type": "start", "pid": 1, "program": "/a", "process": 1},
        {"type": "call", "key": 1, "function": "cudnnCreate", "status": 1, "process": 1},
        {"type": "message", "attempt": 1, "text": "bad stride", "process": 1},
        {"type": "call", "key": 2, "function": "nvrtcCompileProgram", "status": 6, "process": 1},
        {"type": "message", "attempt": 2, "text": "k.cu(1): error: private", "process": 1},
        {"type": "output", "kind": "last_line", "text": "private", "is_final": True, "process": 1},
        {"type": "end", "records": 7},
    ]
    (machine.folder / "t.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    _, copy = shared(machine, "t.jsonl")
    assert "private" not in copy
    assert [text for text in ("bad stride", NO_MEMORY, '"last_line"') if text not in copy] == []
    assert shared(machine, "t.jsonl", "--keep-output")[1].count("private") == 3


JUNK = b"EVIL \x1b[2J\x1b]0;x\x07\0\xff\xc2\x9b\xe2\x80\xae``` </pre><script> [a](b) %n"


@pytest.mark.parametrize(
    "ending",
    [
        f"os.write(2, b'{NO_MEMORY} ' + {JUNK!r} * 500); os._exit(1)",
        f"raise TypeError(os.fsdecode({JUNK!r}))",
    ],
)
def test_junk_in_a_final_error_stays_text_in_every_format(machine, ending):
    run = machine.trace(*PYTHON, f"import os\n{ending}")
    assert (
        max(len(line) for line in run.trace.read_text().splitlines() if '"output"' in line) < 4000
    )
    shown = {
        form: machine.cudawhy("report", "-v", "--format", form, run.trace).stdout
        for form in ("text", "json", "markdown", "html")
    }
    shown["share"] = shared(machine, run.trace, "--keep-output")[0]
    for form, text in shown.items():
        assert "EVIL" in text, form
        assert form == "json" or text.replace("\n", "").isprintable(), form
    assert json.loads(shown["json"])
    for page in (pages.Page(shown["html"]), pages.from_markdown(shown["markdown"])):
        assert "``` </pre><script> [a](b) %n" in page.text()
        assert "script" not in page.tags
        assert ("href", "b") not in page.attributes
