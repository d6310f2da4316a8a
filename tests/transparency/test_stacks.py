"""Native stacks: copied by the shim, unwound and named by the collector."""

import json
import os
import stat
import time

import doubles
import pytest
from harness import SHIM
from marks import native
from platforms import PLATFORM

AT_FAILURE = "cudnnDestroy returned CUDNN_STATUS_INTERNAL_ERROR (4000)"


def functions_by_stack(report):
    return {s["at"]: [frame["function"] for frame in s["frames"]] for s in report["stacks"]}


def test_a_failure_has_its_stack_down_to_the_start(machine, exerciser, watched):
    run = machine.trace(exerciser, "nested_failure", watched)
    functions = functions_by_stack(run.report)[AT_FAILURE]
    assert functions[:4] == ["call", "inner_function", "nested_failure", "main"]
    assert "__libc_start_main" in functions
    assert "inner_function" not in run.text
    for shown in machine.cudawhy("report", "-v"), machine.cudawhy("log"):
        assert "#1  inner_function  exerciser+0x" in shown.stdout


@pytest.mark.parametrize("ending", ["abort", "failed-assertion"])
def test_an_abort_has_its_stack(machine, exerciser, watched, ending):
    run = machine.trace(exerciser, "nested_failure", watched, ENDING=ending)
    assert functions_by_stack(run.report)["abort"][:2] == ["inner_function", "nested_failure"]


def test_a_stack_goes_through_a_signal_handler(machine, exerciser, watched):
    run = machine.trace(exerciser, "nested_failure_in_handler", watched)
    functions = functions_by_stack(run.report)[AT_FAILURE]
    assert functions[:2] == ["call", "inner_function"]
    assert PLATFORM.is_emulated or "main" in functions  # qemu's signal frame has no unwind rules


def test_a_failed_load_of_a_cuda_library_has_its_stack(machine, exerciser):
    run = machine.trace(exerciser, "one_failure", "libcudnn.so.77")
    ((at, functions),) = functions_by_stack(run.report).items()
    assert (at[:29], functions[:2]) == (
        "dlopen failed: libcudnn.so.77",
        ["open_library", "one_failure"],
    )


def test_cpp_names_are_short_and_the_shims_frames_are_left_out(machine, watched, tmp_path):
    thrower = doubles.program("programs/thrower.cpp", tmp_path / "thrower", watched)
    run = machine.trace(thrower, LD_LIBRARY_PATH=tmp_path)
    functions = functions_by_stack(run.report)[AT_FAILURE]
    assert functions[:3] == ["model::Layer<>::fail_and_throw()", "cudnnSetCallback", "main"]


def test_only_the_first_of_each_kind_has_one(machine, exerciser, watched):
    run = machine.trace(exerciser, "repeats", watched)
    assert len(run.report["stacks"]) == len({frame["stack"] for frame in run.events("frame")}) == 2


def test_raw_bytes_stay_private_and_go_once_unwound(machine, exerciser, watched):
    events = machine.folder / "raw"
    events.mkdir(mode=0o755)
    machine.run(exerciser, "nested_failure", watched, LD_PRELOAD=SHIM, CUDAWHY_DIR=events)
    (copy,) = (events / "stacks").iterdir()
    assert b"hunter2" in copy.read_bytes()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (copy, copy.parent)] == [0o600, 0o700]
    machine.cudawhy("collect", events, "-o", "made")
    files = [machine.folder / "made", *(path for path in events.rglob("*") if path.is_file())]
    assert not any(b"hunter2" in path.read_bytes() for path in files)
    again = json.loads(machine.cudawhy("report", "--format", "json", events).stdout)
    assert "inner_function" in functions_by_stack(again)[AT_FAILURE]


@pytest.mark.parametrize("kept_bytes", [0, 20, 300, 900])
def test_a_damaged_copy_costs_only_the_stack(machine, exerciser, watched, kept_bytes):
    machine.run(exerciser, "nested_failure", watched, LD_PRELOAD=SHIM, CUDAWHY_DIR="raw")
    (copy,) = (machine.folder / "raw/stacks").iterdir()
    whole = copy.read_bytes()
    copy.write_bytes(whole[:kept_bytes] + b"\xff" * (len(whole) - kept_bytes))
    report = json.loads(machine.cudawhy("report", "--format", "json", "raw").stdout)
    assert [call["status"] for call in report["calls"]] == [4000]
    assert "main" not in functions_by_stack(report).get(AT_FAILURE, [])


def test_a_program_rebuilt_since_is_not_used_for_names(machine, exerciser, watched):
    machine.run(exerciser, "nested_failure", watched, LD_PRELOAD=SHIM, CUDAWHY_DIR="raw")
    os.utime(exerciser, (0, time.time() + 60))
    report = json.loads(machine.cudawhy("report", "--format", "json", "raw").stdout)
    assert functions_by_stack(report) == {AT_FAILURE: [None]}


@native
def test_aborts_in_different_places_are_each_shown(machine, exerciser, watched):
    script = 'for how in abort abort failed-assertion; do ENDING=$how "$@"; done 2>&-; true'
    run = machine.trace("sh", "-c", script, "sh", exerciser, "nested_failure", watched)
    assert [stack["at"] for stack in run.report["stacks"]] == [AT_FAILURE, "abort", "abort"]


def test_a_run_removes_day_old_copies_that_nobody_collected(machine, exerciser, watched):
    for _ in range(2):
        machine.run(exerciser, "nested_failure", watched, LD_PRELOAD=SHIM)
    old, new = machine.state.glob("events/stacks/*")
    os.utime(old, (0, time.time() - 25 * 3600))
    machine.cudawhy(exerciser)
    assert list(machine.state.glob("events/stacks/*")) == [new]
