"""`cudawhy.watch()` and `cudawhy.report()`, in a process that was started without the shim."""

import ast
import json
import os
import shutil
import time

import doubles
import gpus
import pytest
from harness import CUDAWHY

PRELUDE = """import ctypes, cudawhy, os, subprocess, sys
def call(path, function): return ctypes.CDLL(path)[function](ctypes.byref(ctypes.c_void_p()))
"""
DESCRIBE = "call(sys.argv[1], 'cudnnCreateTensorDescriptor')"
GRAPH = "libcudnn_graph.so.9"
# As setproctitle does: copies the environment, then overwrites the memory that /proc shows.
RETITLE = """libc = ctypes.CDLL(None)
for name, value in os.environb.items(): libc.setenv(name, value, 1)
first, end = map(int, open('/proc/self/stat').read().rpartition(')')[2].split()[47:49])
ctypes.memset(first, 0, end - first); ctypes.memmove(first, TITLE, len(TITLE))"""
SHIMS = "{line.split()[-1] for line in open('/proc/self/maps') if 'libcudawhy' in line}"


@pytest.fixture
def python(bare_machine, env, package, tmp_path):
    """Runs the lines as job.py, after the prelude."""

    def python(*lines, library="", launcher=(), **variables):
        (tmp_path / "job.py").write_text(PRELUDE + "\n".join(lines))
        command = [*launcher, env.python, tmp_path / "job.py", library]
        run = bare_machine.run(*command, **({"PYTHONPATH": package} | variables))
        print(run.stdout, run.stderr)
        return run

    return python


@pytest.fixture
def report_after(python):
    """The report at the end of the lines, with each finding as its severity and code."""

    def report_after(*lines, failed=True, **options):
        summary = "[f'{f.severity}[{f.code}]' for f in r.findings if f.severity != 'note']"
        asking = f"r = cudawhy.report({failed}); print((r.verdict, {summary}, r.text))"
        return ast.literal_eval(python(*lines, asking, **options).stdout)

    return report_after


def retitling(title=b""):
    return RETITLE.replace("TITLE", repr(title))


def test_a_failure_gives_a_typed_cause(python, unreachable_cudnn, env):
    run = python(
        "import time; cudawhy.watch(); start = time.time() * 1e6",
        DESCRIBE,
        "report = cudawhy.report(failed=True); (cause,) = report.causes",
        "print((report.verdict, cause.code, cause.fix.env, cause.fix.confidence,",
        "    cause.evidence[0].label != '', start < cause.time < time.time() * 1e6,",
        "    report.calls[0].status, hash(report) != 0))",
        library=unreachable_cudnn(RETURNS_STATUS=1),
    )
    fix = {"LD_LIBRARY_PATH": f"{env.site}/nvidia/cudnn/lib"}
    expected = ("fault", "library-unreachable", fix, "checked", True, True, 3009, True)
    assert ast.literal_eval(run.stdout) == expected


def test_a_cause_has_its_python_line(python, unreachable_cudnn, tmp_path):
    lines = ["cudawhy.watch()", DESCRIBE, "at = cudawhy.report(failed=True).causes[0].python"]
    run = python(*lines, "print(at.path, at.line)", library=unreachable_cudnn(RETURNS_STATUS=1))
    assert run.stdout == f"{tmp_path}/job.py 2\n"


def test_its_text_is_the_report(python, unreachable_cudnn):
    lines = ["cudawhy.watch()", DESCRIBE, "print(cudawhy.report(failed=True))"]
    run = python(*lines, library=unreachable_cudnn(RETURNS_STATUS=1))
    assert "cause[library-unreachable]: libcudnn_ops.so.9 is installed" in run.stdout
    assert "trace.jsonl" not in run.stdout


def test_a_healthy_process_is_told_what_was_not_seen(python, tmp_path):
    run = python(
        "cudawhy.watch(); call(sys.argv[1], 'cudnnCreate'); report = cudawhy.report()",
        "print((report.findings, [call.status for call in report.calls], report.not_seen))",
        library=gpus.library(tmp_path, "CUDNN"),
        LD_LIBRARY_PATH=gpus.driver(tmp_path).parent,
    )
    findings, statuses, not_seen = ast.literal_eval(run.stdout)
    assert (findings, set(statuses), len(not_seen)) == ((), {0}, 1)


def test_asking_leaves_no_mark_on_later_reports(python):
    lines = ["cudawhy.watch(); first = cudawhy.report()", "last = cudawhy.report()"]
    run = python(*lines, "print(first.not_seen == last.not_seen, last.findings)")
    assert run.stdout == "True ()\n"


def test_a_library_that_was_loaded_earlier_is_watched(python, unreachable_cudnn):
    lines = ["ctypes.CDLL(sys.argv[1])", "cudawhy.watch()", DESCRIBE]
    lines += ["print(cudawhy.report(failed=True).causes[0].code)"]
    run = python(*lines, library=unreachable_cudnn(RETURNS_STATUS=1))
    assert run.stdout == "library-unreachable\n"


def test_a_child_is_watched_too(python, tmp_path):
    child = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).cuInit(0)"
    lines = ["cudawhy.watch()", f"subprocess.run([sys.executable, '-c', {child!r}, sys.argv[1]])"]
    lines += ["print(cudawhy.report().calls[0].status)"]
    assert python(*lines, library=doubles.driver(tmp_path, init_status=34)).stdout == "34\n"


def test_without_watch_it_reports_what_is_mapped(python, tmp_path):
    lines = ["ctypes.CDLL(sys.argv[1]); report = cudawhy.report()"]
    lines += [f"print(sys.argv[1] in [each.path for each in report.libraries], len({SHIMS}))"]
    assert python(*lines, library=doubles.cudnn(tmp_path)).stdout == "True 0\n"


def test_the_events_outlive_an_abort(python, unreachable_cudnn):
    # Raw events can be read only in their own mount namespace, so both commands share a sandbox.
    then_report = ["sh", "-c", '"$@"; "$0" report --format json', CUDAWHY]
    lines = ["cudawhy.watch(); cudawhy.report()", DESCRIBE]
    run = python(*lines, library=unreachable_cudnn(), launcher=then_report)
    (cause,) = json.loads(run.stdout)["findings"]
    assert (cause["code"], cause["effect"]) == ("library-unreachable", "crash")


def test_a_second_call_does_nothing(python, bare_machine):
    run = python("cudawhy.watch(); cudawhy.watch()", f"print(len({SHIMS}))", "cudawhy.report()")
    assert (run.stdout, len(list(bare_machine.state.glob("events/*.events")))) == ("1\n", 1)


def test_under_the_launcher_its_shim_is_used(python, unreachable_cudnn):
    lines = [DESCRIBE, "cudawhy.watch()", f"print(*{SHIMS}, cudawhy.report(True).causes[0].code)"]
    run = python(*lines, library=unreachable_cudnn(RETURNS_STATUS=1), launcher=[CUDAWHY])
    assert run.stdout == f"{CUDAWHY.with_name('libcudawhy.so')} library-unreachable\n"


def test_asking_does_not_cloud_the_launchers_report(python):
    run = python("cudawhy.report()", launcher=[CUDAWHY])
    assert run.stderr == python("pass", launcher=[CUDAWHY]).stderr


def test_the_environment_is_left_alone(python):
    run = python(
        "before = subprocess.check_output('env'); cudawhy.watch()",
        "print(subprocess.check_output('env') == before)",
    )
    assert run.stdout == "True\n"


def test_with_nowhere_to_write_each_call_raises(python):
    attempt = ["try: cudawhy.watch()", "except cudawhy.Error as error: print(error)"]
    run = python(*attempt, *attempt, CUDAWHY_DIR="/dev/null/events")
    assert run.stdout.count("no directory for events is writable") == 2


def test_results_are_frozen_and_pass_over_unknown_keys(python):
    fix = {"summary": "s", "env": {}, "commands": [], "confidence": "checked", "new": 1}
    place = {"path": "a.py", "line": 2, "import": "torch", "new": 1}
    finding = {"code": "c", "evidence": [], "fix": fix, "python": place, "new": 1}
    data = {"verdict": "fault", "findings": [finding], "new": 1}
    data |= {key: [] for key in ["not_seen", "libraries", "calls", "gpus"]}
    run = python(
        f"finding = cudawhy._results.report_from({data}, '').findings[0]",
        "print(finding.python.import_, finding.python.inner_line); finding.code = 'd'",
    )
    assert (run.stdout, "FrozenInstanceError" in run.stderr) == ("torch None\n", True)


@pytest.mark.parametrize("title", [b"", b"orker", b"orker rank=3"])
def test_a_new_title_does_not_hide_the_search_path(report_after, tmp_path, title):
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/libcuda.so.1").write_text("x" * 100)
    lines = [retitling(title), "cudawhy.watch(); call(sys.argv[1], 'cudaGetDeviceCount')"]
    runtime = gpus.library(tmp_path, "RUNTIME")
    _, findings, text = report_after(*lines, library=runtime, LD_LIBRARY_PATH=tmp_path / "bad")
    assert (findings, "too late" in text) == (["cause[library-broken]"], False)


@pytest.mark.parametrize("before", [retitling(), "os.environ['LD_LIBRARY_PATH'] = '/later'"])
def test_the_fix_keeps_the_path_that_the_loader_had(
    python, unreachable_cudnn, env, tmp_path, before
):
    lines = [before, "cudawhy.watch()", DESCRIBE]
    lines += ["print(cudawhy.report(True).causes[0].fix.env['LD_LIBRARY_PATH'])"]
    run = python(*lines, library=unreachable_cudnn(RETURNS_STATUS=1), LD_LIBRARY_PATH=tmp_path)
    assert set(run.stdout.strip().split(":")) == {str(tmp_path), f"{env.site}/nvidia/cudnn/lib"}


def test_without_watch_a_new_title_does_not_hide_the_variables(report_after, tmp_path):
    lines = [retitling(), "ctypes.CDLL(sys.argv[1])"]
    text = report_after(*lines, library=gpus.driver(tmp_path), CUDA_VISIBLE_DEVICES="7")[2]
    assert "CUDA_VISIBLE_DEVICES=7" in text


@pytest.mark.parametrize(
    "start",
    [
        f"cudawhy.watch()\n{retitling()}",
        "os.environ['XDG_STATE_HOME'] = os.path.abspath('other'); cudawhy.watch()",
        "os.environ['CUDAWHY_DIR'] = 'other'; cudawhy.watch(); os.environ.clear(); os.chdir('/')",
    ],
)
def test_the_recording_is_found_whatever_proc_shows(report_after, unreachable_cudnn, start):
    findings = report_after(start, DESCRIBE, library=unreachable_cudnn(RETURNS_STATUS=1))[1]
    assert findings == ["cause[library-unreachable]"]


def test_asking_loads_nothing_after_the_load_that_failed(bare_machine, env, package):
    code = "import cudawhy, sys; cudawhy.report(); print('_ctypes' in sys.modules)"
    assert bare_machine.run(env.python, "-c", code, PYTHONPATH=package).stdout == "False\n"


def test_a_failure_before_watching_is_not_called_clean(report_after, tmp_path):
    lines = ["call(sys.argv[1], 'cudaGetDeviceCount'); cudawhy.watch()"]
    runtime = gpus.library(tmp_path, "RUNTIME")
    for failed in True, False:
        report = report_after(*lines, library=runtime, failed=failed)
        assert report[:2] == ("unknown", ["warning[gpu-unused]"])
    missing = "hasattr(ctypes.CDLL(sys.argv[1]), 'cudaAbsent')"
    assert report_after(*lines, missing, library=runtime)[1] == ["warning[unexplained-load]"]
    assert report_after("cudawhy.watch()")[:2] == ("unknown", [])
    lines = ["cudawhy.watch(); ctypes.CDLL(sys.argv[1])"]
    assert report_after(*lines, library=runtime, failed=False)[:2] == ("clean", [])


def test_a_job_that_holds_a_gpu_got_past_its_unseen_start(host, report_after, tmp_path):
    host.gpu()
    lines = ["ctypes.CDLL(sys.argv[1]).cuInit(0); gpu = open('/dev/nvidia0'); cudawhy.watch()"]
    assert report_after(*lines, library=gpus.driver(tmp_path), failed=False)[:2] == ("clean", [])


@pytest.mark.parametrize(
    ("driver", "finding"),
    [
        ("absent", "cause[driver-missing]"),
        ("damaged", "cause[library-broken]"),
        ("whole", "warning[unexplained-status]"),
    ],
)
def test_a_runtime_that_only_repeats_its_status(report_after, tmp_path, driver, finding):
    runtime = doubles.library(tmp_path / "libcudart.so.12", "doubles/statuses.c")
    if driver == "whole":
        gpus.driver(tmp_path)
    if driver == "damaged":
        (tmp_path / "libcuda.so.1").write_text("x" * 100)
    lines = ["runtime = ctypes.CDLL(sys.argv[1]); cudawhy.watch(); runtime.cudaMalloc(35)"]
    assert report_after(*lines, library=runtime, LD_LIBRARY_PATH=tmp_path)[1] == [finding]


@pytest.mark.parametrize(
    ("parent", "finding"),
    [
        ("gpu = open('/dev/nvidia0')", "cause[fork-after-init]"),
        ("call(sys.argv[1], 'cuDeviceGetCount')", "cause[fork-after-init]"),
        ("pass", "warning[fork-after-init]"),
    ],
)
def test_a_fork_after_a_start_that_was_not_seen(host, report_after, tmp_path, parent, finding):
    host.gpu()
    lines = ["driver = ctypes.CDLL(sys.argv[1]); driver.cuInit(0); cudawhy.watch()", parent]
    lines += ["os.wait() if os.fork() else os._exit(driver['cuInit'](0))"]
    findings = report_after(*lines, library=gpus.driver(tmp_path))[1]
    assert findings == [finding]


def test_a_fork_is_not_blamed_if_the_parent_was_refused_too(host, report_after, tmp_path):
    host.gpu()
    lines = ["driver = ctypes.CDLL(sys.argv[1]); cudawhy.watch(); driver.cuInit(0)"]
    lines += ["os.wait() if os.fork() else os._exit(driver['cuInit'](0))"]
    findings = report_after(*lines, library=gpus.driver(tmp_path), DOUBLE_FAULTS="cuInit=3")[1]
    assert findings == ["warning[unexplained-status]"]


def test_a_wrong_copy_from_before_watching_is_said_to_be_so(report_after, tmp_path):
    for name, function in ("early", "old_function"), ("late", "new_function"):
        shared = doubles.provider(tmp_path / name / "libshared.so.1", function)
        doubles.importer(tmp_path / name / "core.so", function, shared, runpath="$ORIGIN")
    lines = [f"ctypes.CDLL('{tmp_path}/early/core.so'); cudawhy.watch()"]
    lines += [f"try: ctypes.CDLL('{tmp_path}/late/core.so')", "except OSError: pass"]
    assert "  loaded at    some time before tracing started\n" in report_after(*lines)[2]


@pytest.mark.parametrize(
    ("name", "change", "path", "version"),
    [
        ("{}/old/" + GRAPH, "pass", "old", "9.2.1"),
        ("./old/" + GRAPH, "os.chdir('/')", "old", "9.2.1"),
        ("{}/old/" + GRAPH, "os.rename('old', 'aside'); os.rename('new', 'old')", "aside", "9.2.1"),
        ("{}/old/" + GRAPH, f"os.rename('new/{GRAPH}', 'old/{GRAPH}')", "old", None),
    ],
)
def test_an_earlier_library_is_the_file_that_is_mapped(
    python, tmp_path, name, change, path, version
):
    doubles.cudnn(tmp_path / "old", "9.2.1")
    doubles.cudnn(tmp_path / "new", "9.10.2")
    lines = ["ctypes.CDLL(sys.argv[1])", change, "cudawhy.watch()"]
    lines += [
        "print([(x.path, x.version) for x in cudawhy.report().libraries if 'cudnn' in x.soname])"
    ]
    run = python(*lines, library=name.format(tmp_path))
    assert ast.literal_eval(run.stdout) == [(f"{tmp_path}/{path}/{GRAPH}", version)]


def test_its_own_failure_comes_before_a_childs(report_after, unreachable_cudnn, tmp_path):
    child = f"import ctypes; ctypes.CDLL('{unreachable_cudnn()}').cudnnCreateTensorDescriptor(0)"
    lines = [f"cudawhy.watch(); subprocess.run([sys.executable, '-c', {child!r}])"]
    lines += ["ctypes.CDLL(sys.argv[1]).cuInit(0)"]
    findings = report_after(*lines, library=doubles.driver(tmp_path, init_status=34))[1]
    assert findings == ["cause[driver-stub]", "cause[library-unreachable]"]


def watcher(*lines):
    return (
        f"[sys.executable, '-c', {PRELUDE + '; '.join(['cudawhy.watch()', *lines])!r}, sys.argv[1]]"
    )


LATEST = f"subprocess.run([{str(CUDAWHY)!r}, 'report'])"


def test_the_latest_recording_is_the_one_heard_from_last(python, unreachable_cudnn):
    first = watcher("print(flush=True)", "input()", DESCRIBE)
    run = python(
        f"first = subprocess.Popen({first}, stdin=-1, stdout=-1); first.stdout.readline()",
        f"subprocess.run({watcher()}); first.communicate(b'\\n'); {LATEST}",
        library=unreachable_cudnn(),
    )
    assert "cause[library-unreachable]" in run.stdout


@pytest.mark.parametrize(
    ("ending", "then", "is_shown"),
    [
        (DESCRIBE, "pass", True),
        (DESCRIBE, "ctypes.CDLL(sys.argv[1])", False),
        ("sys.exit(3)", "pass", False),
    ],
)
def test_a_restart_hides_a_crash_only_once_it_uses_cuda(
    python, unreachable_cudnn, ending, then, is_shown
):
    lines = [f"subprocess.run({watcher(ending)}); cudawhy.watch()", then, LATEST]
    run = python(*lines, library=unreachable_cudnn())
    assert ("crashed (SIGABRT)" in run.stdout, "still running" in run.stdout) == (
        is_shown,
        not is_shown,
    )


@pytest.mark.parametrize("directory", ["my env", "my:env"])
def test_children_are_watched_from_a_path_that_ld_preload_cannot_hold(
    python, package, tmp_path, directory
):
    shutil.copytree(package, tmp_path / directory)
    child = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).cuInit(0)"
    (tmp_path / "link").symlink_to(directory)
    lines = ["cudawhy.watch()", f"subprocess.run([sys.executable, '-c', {child!r}, sys.argv[1]])"]
    lines += ["report = cudawhy.report(); print(report.calls[0].status, len(report.not_seen))"]
    driver = doubles.driver(tmp_path, init_status=34)
    run = python(*lines, library=driver, PYTHONPATH=tmp_path / "link")
    assert (run.stdout, run.stderr) == ("34 1\n", "")


def test_with_no_place_for_a_link_the_space_is_named(
    sandboxed_machine, report_after, package, tmp_path
):
    shutil.copytree(package, tmp_path / "my env")
    shared = tmp_path / "shared"
    shared.mkdir(0o755)
    # The sandbox would make the mount point itself, with a mode that cudawhy refuses.
    os.makedirs(last_resort := f"/tmp/cudawhy-{os.geteuid()}", 0o700, exist_ok=True)
    sandboxed_machine.sandbox += ["--bind", str(shared), last_resort]
    lines = ["cudawhy.watch(); subprocess.run('true')"]
    variables = {"PYTHONPATH": tmp_path / "my env", "HOME": tmp_path / "my home"}
    verdict, _, text = report_after(*lines, failed=False, **variables)
    assert (verdict, "true was not traced: LD_PRELOAD cannot hold the space" in text) == (
        "unknown",
        True,
    )


def test_a_report_clears_old_events_from_the_state_directory_only(python, bare_machine, tmp_path):
    for directory, variables in (
        (bare_machine.state, {}),
        (tmp_path, {"CUDAWHY_DIR": tmp_path / "events"}),
    ):
        (directory / "events").mkdir(parents=True)
        for days in 29, 31:
            (directory / f"events/{days}.events").touch()
            os.utime(directory / f"events/{days}.events", (0, time.time() - days * 86400))
        python("cudawhy.watch(); cudawhy.report()", **variables)
        left = sorted(path.stem for path in directory.glob("events/??.events"))
        assert left == (["29", "31"] if variables else ["29"])


def test_a_report_judges_the_exception_that_is_being_handled(python, tmp_path):
    lines = ["cudawhy.watch(); ctypes.CDLL(sys.argv[1]).cuInit(0)"]
    for failing in "{}['label']", "raise RuntimeError('Found no NVIDIA driver on your system.')":
        lines += [f"try: {failing}", "except Exception: print(len(cudawhy.report(True).causes))"]
    run = python(*lines, library=doubles.driver(tmp_path, init_status=34))
    assert run.stdout == "0\n1\n"
