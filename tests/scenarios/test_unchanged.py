"""The ways in which a shim can change a program. `trace` compares each run with an untraced one."""

import re
import subprocess
from pathlib import Path

import doubles
import pytest
from harness import SHIM


@pytest.fixture
def traps(tmp_path):
    return doubles.build(
        "programs/traps.c", tmp_path / "traps", "-rdynamic", "-fPIC", "-pthread", "-ldl"
    )


@pytest.fixture
def watched(tmp_path):
    return doubles.library(tmp_path / "libcudnn.so.9", "doubles/statuses.c")


def test_the_loader_still_sees_the_true_caller(machine, traps, tmp_path):
    doubles.library(tmp_path / "own/libsibling.so", ANSWER=1)
    dependency = doubles.library(tmp_path / "own/libdependency.so", ANSWER=2)
    plugin = doubles.library(
        tmp_path / "own/plugin.so", "programs/plugin.c", needs=[dependency], runpath="$ORIGIN"
    )
    run = machine.trace(traps, "caller_identity", plugin)
    assert re.fullmatch(r"main is frame \d+\nrunpath 1\norigin 1\nnext 2\ndefault 2\n", run.stdout)


def test_dlerror_and_errno_are_left_as_they_were(machine, traps, watched):
    run = machine.trace(traps, "errors", watched)
    assert "after a watched call: libabsent.so: cannot open" in run.stdout
    assert [event["name"] for event in run.events("dlsym")] == ["cudnnNoSuchThing"]
    assert len([event for event in run.events("dlresult") if "error" in event]) == 4


def test_no_cuda_symbol_appears_out_of_nowhere(machine, traps, watched):
    assert machine.trace(traps, "phantoms", watched).stdout == "weak 0, default 0\n"


def test_two_majors_stay_apart_and_are_decoded_apart(machine, traps, watched, tmp_path):
    older = doubles.library(tmp_path / "libcudnn.so.8", "doubles/statuses.c", VERSION=8907)
    run = machine.trace(traps, "two_majors", older, watched)
    assert run.stdout == "8907 4\n91002 4\n"
    assert [(call.get("value"), call["name"]) for call in run.report["calls"]] == [
        (8907, "CUDNN_STATUS_SUCCESS"),
        (None, "CUDNN_STATUS_INTERNAL_ERROR"),
        (91002, "CUDNN_STATUS_SUCCESS"),
        (None, None),
    ]


def test_dladdr_names_the_library_and_function(machine, traps, watched):
    assert machine.trace(traps, "addresses", watched).stdout == f"{watched} cudnnCreate 1\n"


def test_cugetprocaddress_and_dlsym_agree(machine, traps, tmp_path):
    assert machine.trace(traps, "pointer_identity", doubles.driver(tmp_path)).stdout == "same 1\n"


def test_arguments_arrive_and_only_statuses_are_recorded(machine, traps, watched):
    run = machine.trace(traps, "arguments", watched)
    assert "misaligned by 0" in run.stdout
    assert [function for function, _ in run.failures] == ["cudnnNormalizationBackward"]


def test_longjmp_and_pthread_exit_pass_through(machine, traps, watched):
    assert machine.trace(traps, "unwinding", watched).stdout == "jumped, and left\n"


def test_exceptions_pass_through(machine, watched, tmp_path):
    thrower = doubles.build("programs/thrower.cpp", tmp_path / "thrower", watched)
    assert machine.trace(thrower, LD_LIBRARY_PATH=tmp_path).stdout == "caught 7\n"


@pytest.mark.parametrize(
    ("trap", "count"), [("fiber", 1), ("descriptors", 1), ("reload", 2000), ("races", 800)]
)
def test_every_failure_is_counted(machine, traps, watched, trap, count):
    run = machine.trace(traps, trap, watched)
    assert run.failures == {("cudnnDestroy", 4000): count}
    assert run.report["not_seen"] == []


@pytest.mark.parametrize(
    "flags",
    [["-Wl,-z,lazy"], ["-Wl,-z,now,-z,relro"], ["-fno-plt"], ["-no-pie", "-fno-pic"]],
    ids=" ".join,
)
def test_linked_calls_are_seen(machine, watched, tmp_path, flags):
    program = doubles.build("programs/binder.c", tmp_path / "binder", watched, *flags)
    run = machine.trace(program, LD_LIBRARY_PATH=tmp_path)
    assert run.status == 0
    assert set(run.failures) == {
        ("cudnnCreate", 2001),
        ("cudnnCreate", 2002),
        ("cudnnDestroy", 2003),
    }


def test_calls_from_a_deepbind_plugin_are_seen(machine, env, watched, tmp_path):
    plugin = doubles.library(
        tmp_path / "plugin.so",
        "programs/binder.c",
        "-Wl,-z,now",
        needs=[watched],
        runpath="$ORIGIN",
    )
    code = f"import ctypes, os; print(ctypes.CDLL('{plugin}', os.RTLD_DEEPBIND).main())"
    assert len(machine.trace(env.python, "-c", code).failures) == 3


@pytest.mark.parametrize("flags", [["-nostartfiles"], ["-Wl,--hash-style=sysv"]], ids=" ".join)
def test_unusual_providers_are_seen(machine, traps, tmp_path, flags):
    provider = doubles.library(tmp_path / "libother.so", "doubles/statuses.c", *flags)
    assert machine.trace(traps, "one_failure", provider).failures == {("cudnnDestroy", 4000): 1}


def test_calls_are_seen_where_writable_code_is_forbidden(machine, traps, tmp_path):
    provider = doubles.library(
        tmp_path / "libcudnn.so.9", "doubles/statuses.c", "-Wl,-z,noseparate-code"
    )
    run = machine.trace(traps, "no_writable_code", provider)
    if "unsupported" in run.stdout:
        pytest.skip("this kernel has no PR_SET_MDWE")
    assert run.failures == {("cudnnDestroy", 4000): 1}


@pytest.mark.parametrize("trap", ["no_descriptors_left", "small_files_only"])
def test_a_trace_that_cannot_be_written_costs_only_events(machine, traps, watched, trap):
    run = machine.trace(traps, trap, watched)
    assert (run.stdout, run.verdict) == ("survived\n", "unknown")
    assert "some events could not be recorded" in run.text


def test_repeats_are_counted_not_written(machine, traps, watched):
    run = machine.trace(traps, "repeats", watched)
    assert run.failures == {("cudnnDestroy", 4000): 1000003, ("cudnnDestroy", 5000): 1}
    assert run.trace.stat().st_size < 50_000
    lines = [line for line in machine.cudawhy("log").stdout.splitlines() if "libabsent" in line]
    assert sum(int((re.findall(r"\[(\d+) times", line) or [1])[0]) for line in lines) == 1001


@pytest.mark.parametrize("sanitizer", ["address", "thread", "leak"])
def test_sanitized_programs_run(machine, watched, tmp_path, sanitizer):
    program = doubles.build(
        "programs/traps.c", tmp_path / "traps", "-fPIC", f"-fsanitize={sanitizer}"
    )
    if machine.run(program, "one_failure", watched).returncode:
        pytest.skip(f"-fsanitize={sanitizer} programs do not run here even untraced")
    assert machine.trace(program, "one_failure", watched).failures == {("cudnnDestroy", 4000): 1}


def test_a_program_with_asan_defaults_of_its_own_runs(machine, watched, tmp_path):
    program = doubles.build(
        "programs/traps.c", tmp_path / "traps", "-fPIC", "-fsanitize=address", OWN_ASAN_OPTIONS=1
    )
    assert machine.trace(program, "one_failure", watched).stdout == "4000\n"


def test_a_profiled_program_is_traced(machine, watched, tmp_path):
    program = doubles.build("programs/binder.c", tmp_path / "binder", watched, "-pg")
    assert ("cudnnCreate", 2002) in machine.trace(program, LD_LIBRARY_PATH=tmp_path).failures


@pytest.mark.parametrize("trap", ["changing_environment", "fork_during_iteration"])
def test_other_threads_cannot_trip_the_shim(machine, traps, watched, trap):
    assert machine.trace(traps, trap, watched).stdout == "done\n"


def test_a_failed_dlsym_is_recorded_though_the_program_calls_null(machine, traps, watched):
    run = machine.trace(traps, "calls_null", watched)
    assert (run.verdict, run.warnings) == ("unknown", ["unexplained-load"])
    assert "undefined symbol: cudnnNoSuchThing" in run.text


def test_another_dlopen_wrapper_works_before_and_after_ours(machine, traps, watched, tmp_path):
    other = doubles.library(tmp_path / "libinterposer.so", "programs/interposer.c")
    run = machine.trace(traps, "one_failure", watched, LD_PRELOAD=other)
    assert run.stdout == f"interposer saw {watched}\n4000\n"
    assert run.failures == {("cudnnDestroy", 4000): 1}
    assert (
        machine.run(traps, "one_failure", watched, LD_PRELOAD=f"{SHIM}:{other}").stdout
        == run.stdout
    )


def test_the_same_files_are_mapped(machine, env):
    code = "import ctypes, ssl; print(open('/proc/self/maps').read())"
    plain, traced = (
        {Path(path).name for path in re.findall(r" (/.*)", run.stdout)}
        for run in [machine.run(env.python, "-c", code), machine.cudawhy(env.python, "-c", code)]
    )
    assert traced == plain | {"libcudawhy.so"}


def test_the_shim_needs_only_old_glibc_and_exports_only_its_hooks():
    listing = subprocess.check_output(["readelf", "-W", "-d", "-V", "--dyn-syms", SHIM], text=True)
    needed = set(re.findall(r"Shared library: \[(.*)\]", listing))
    assert needed == {"libc.so.6", "ld-linux-x86-64.so.2"}
    assert set(re.findall(r"GLIBC_[\d.]+", listing)) == {"GLIBC_2.2.5", "GLIBC_2.15"}
    assert set(re.findall(r"GLOBAL +DEFAULT +\d+ (\w+)", listing)) == {
        *("dlopen", "dlmopen", "dlsym", "dlvsym", "dlclose", "dlinfo", "dlerror", "dladdr"),
        *("dladdr1", "abort", "_exit", "_Exit", "__gmon_start__", "__asan_default_options"),
        *("execve", "execv", "execl", "execvpe", "execvp", "execlp", "posix_spawn", "posix_spawnp"),
        *("setenv", "unsetenv", "putenv", "cudawhy_scan"),
    }
