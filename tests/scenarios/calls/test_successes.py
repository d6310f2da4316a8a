"""What is recorded of successes. The library is a test double that returns what it is given."""

import re
import sys

import doubles
import pytest

ENDINGS = {"exit": "", "abort": "os.abort()", "kill": "os.kill(os.getpid(), 9)"}


@pytest.fixture
def calls(machine, watched):
    def calls(code, ending="exit"):
        start = f"import ctypes, os, resource\nlibrary = ctypes.CDLL('{watched}')\n"
        start += "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        return machine.trace(sys.executable, "-ISc", f"{start}{code}\n{ENDINGS[ending]}")

    return calls


def recoveries(machine, run):
    """For each failed call in the log: its status, and whether the function succeeded later."""
    log = machine.cudawhy("log", run.trace).stdout
    found = re.findall(r"call .* returned .*? \(([1-9]\d*)\)(.*)", log)
    return [(int(status), "succeeded later" in rest) for status, rest in found]


def functions(events):
    return [event["function"] for event in events]


def test_each_functions_first_success_is_recorded_once(machine, calls):
    run = calls(
        "for _ in range(50):\n"
        "    library.cudaMalloc(0), library.cudnnCreate(0), library.cuLaunchKernel()"
    )
    assert functions(run.events("success")) == ["cudaMalloc", "cuLaunchKernel"]
    assert (functions(run.events("call")), run.events("count")) == (["cudnnCreate"], [])
    assert "ok     cuLaunchKernel by " in machine.cudawhy("log", run.trace).stdout


@pytest.mark.parametrize("function", ["cudnnDestroy", "cudnnCreate"])
@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ("[0, 4000]", [(4000, False)]),
        ("[0, 4000, 4000, 4000, 0]", [(4000, True)]),
        ("[4000, 4000, 0, 4000]", [(4000, False)]),
        ("[4000, 5000, 0, 5000]", [(4000, True), (5000, False)]),
    ],
)
def test_a_kill_leaves_what_followed_the_last_repeat(machine, calls, function, statuses, expected):
    run = calls(f"for status in {statuses}: library.{function}(status)", "kill")
    assert recoveries(machine, run) == expected


@pytest.mark.parametrize(
    ("ending", "last", "recovered"),
    [
        ("exit", [], True),
        ("exit", [4000], False),
        ("abort", [], True),
        ("abort", [4000], False),
        ("kill", [], True),
        ("kill", [4000, 4000], False),
    ],
)
def test_thousands_of_recoveries_stay_small_and_end_right(machine, calls, ending, last, recovered):
    run = calls(f"for status in [4000, 0] * 5000 + {last}: library.cudnnDestroy(status)", ending)
    assert recoveries(machine, run) == [(4000, recovered)]
    assert len(run.events("success") + run.events("count")) < 70
    assert ending == "kill" or run.failures == {("cudnnDestroy", 4000): 5000 + len(last)}


def test_an_older_shims_late_count_does_not_undo_a_recovery(machine, calls):
    run = calls("for status in 4000, 4000, 4000, 0: library.cudnnCreate(status)")
    older = run.trace.read_text().replace(',"successes":1', "")
    assert (len(run.events("count")), "successes" in older) == (2, False)
    run.trace.write_text(older)
    assert recoveries(machine, run) == [(4000, True)]


def test_the_time_of_the_last_repeat_is_kept(machine, calls):
    fail = "library.cudnnDestroy(4000)"
    run = calls(f"{fail}, {fail}, library.cudaMalloc(0), {fail}, library.cuLaunchKernel()")
    (first,), (before, after) = run.events("call"), run.events("success")
    since = run.events("count")[-1]["since"]
    assert before["time"] <= since <= after["time"]
    later = run.trace.read_text().replace(f'"since":{since}', f'"since":{first["time"] + 7000000}')
    assert "; repeated until 7 s later" in machine.cudawhy("log", "-", stdin=later).stdout


def test_threads_that_fail_and_recover_at_once(machine, calls):
    run = calls(
        "import threading\n"
        "def work():\n"
        "    for status in [600, 600, 0] * 1000: library.cudaEventQuery(status)\n"
        "threads = [threading.Thread(target=work) for _ in range(4)]\n"
        "[t.start() for t in threads], [t.join() for t in threads]"
    )
    assert run.failures == {("cudaEventQuery", 600): 8000}
    assert recoveries(machine, run) == [(600, True)]


def test_another_function_or_copy_does_not_count_as_recovery(machine, calls, tmp_path):
    other = doubles.library(tmp_path / "libcudnn.so.8", "doubles/statuses.c")
    run = calls(
        "library.cudnnDestroy(4000), library.cudnnBackendFinalize(0)\n"
        f"ctypes.CDLL('{other}').cudnnDestroy(0)"
    )
    assert recoveries(machine, run) == [(4000, False)]


def test_the_work_that_follows_a_new_failure_is_recorded_up_to_a_limit(calls):
    launch = "library.cuLaunchKernel(), library.cuLaunchKernel()"
    run = calls(f"{launch}\nfor status in 4000, 4000, 5000: library.cudnnDestroy(status), {launch}")
    events = sorted(run.events("call") + run.events("success"), key=lambda event: event["time"])
    assert [event.get("status") for event in events] == [None, 4000, None, 5000, None]
    run = calls(f"for status in range(3000, 3600): library.cudaEventQuery(status), {launch}")
    assert len(run.events("success")) == 513


def test_a_forked_child_has_its_own_first_successes(calls):
    both = "library.cudaMalloc(0), library.cudnnCreate(0)\n"
    run = calls(f"{both}if os.fork(): os.wait(), os._exit(0)\n{both}")
    in_child = [event for event in run.events("success") if event["process"] == 2]
    assert functions(in_child) == ["cudaMalloc", "cudnnCreate"]
    assert [event["process"] for event in run.events("call")] == [1]
    assert [event["successes"] for event in run.events("start")] == [1, 1]


def test_a_first_success_is_recorded_for_each_calling_library(calls, watched, tmp_path):
    """The two are unloaded in turn, so the second usually gets the first one's addresses."""
    paths = [
        str(doubles.library(tmp_path / name, "programs/version_asker.c", needs=[watched]))
        for name in ("libone.so", "libtwo.so")
    ]
    run = calls(
        f"import _ctypes\nfor path in {paths} * 2:\n"
        "    asker = ctypes.CDLL(path)\n"
        "    asker.ask(), asker.ask(), _ctypes.dlclose(asker._handle)"
    )
    path_of = {event["object"]: event["path"] for event in run.events("map")}
    assert [(path_of[e["caller"]], e["value"]) for e in run.events("call")] == [
        (path, 91002) for path in paths
    ]


def test_a_failed_call_has_the_device_that_it_was_given(machine, tmp_path):
    path = doubles.library(tmp_path / "libcudart.so.12", "doubles/one_device.c")
    code = (
        f"import ctypes\nlibrary = ctypes.CDLL('{path}')\n"
        "for device in 0, 3, 3, 1, -1: library.cudaSetDevice(device)\n"
        "library.cuDeviceGet(None, 4), library.cudaDeviceGetAttribute(None, 75, 5)"
    )
    run = machine.trace(sys.executable, "-ISc", code)
    assert [(e["function"], e["device"]) for e in run.events("call") if e["status"]] == [
        *(("cudaSetDevice", device) for device in (3, 1, -1)),
        ("cuDeviceGet", 4),
        ("cudaDeviceGetAttribute", 5),
    ]
