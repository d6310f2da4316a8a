"""The final error ties a failure to the job's end, or shows that the job died of something else."""

import re
import shlex
import sys

import pytest


def findings_of(run):
    return [(f["code"], f["severity"], f["effect"], f["basis"]) for f in run.report["findings"]]


UNTIED = [("driver-missing", "warning", "none", None)]


@pytest.mark.parametrize(
    ("error", "quote"),
    [
        ("{}['label']", "KeyError: 'label'"),
        ("prnt('cuda')", "NameError: name 'prnt' is not defined"),
        ("raise RuntimeError('bad settings')", "RuntimeError: bad settings"),
        ("assert 2 < 1, 'too few rows'", "AssertionError: too few rows"),
        ("import argparse; argparse.ArgumentParser().parse_args(['-x'])", "job.py: error: unre"),
    ],
)
def test_an_own_error_clears_a_look_for_the_gpu(without_gpu, error, quote):
    run = without_gpu.trace(f"has_gpu()\n{error}")
    assert (run.verdict, findings_of(run)) == ("clean", UNTIED)
    assert f"  last error   {quote}" in run.text
    assert run.report["last_error"]["is_own"]


@pytest.mark.parametrize(
    ("error", "basis"),
    [
        ("raise RuntimeError('Found no NVIDIA driver on your system.')", "message"),
        ("ctypes.CDLL('libcuda.so.1')", "message"),
        ("gpus = []; gpus[0]", "timing"),
        ("sys.exit(1)", "timing"),
    ],
)
def test_a_cause_says_what_ties_it_to_the_end(without_gpu, error, basis):
    run = without_gpu.trace(f"has_gpu()\n{error}")
    assert findings_of(run) == [("driver-missing", "cause", "error", basis)]
    assert ("is a guess" in run.text) == (basis == "timing")


@pytest.mark.parametrize("error", ["assert found", "sys.exit('giving up')", "os.close(99)"])
def test_an_unclear_error_neither_blames_nor_clears(without_gpu, error):
    run = without_gpu.trace(f"found = has_gpu()\n{error}")
    assert (run.verdict, findings_of(run)) == ("unknown", UNTIED)


def test_a_look_from_long_before_is_no_cause(without_gpu):
    run = without_gpu.trace("has_gpu(); sys.exit(1)")
    (end,) = re.findall(r'"type":"exit","time":(\d+)', run.trace.read_text())
    later = without_gpu.machine.report_on_edited(run, end, str(int(end) + 60_000_000))
    assert (run.verdict, later["verdict"]) == ("fault", "unknown")


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        ("[][0]", "clean"),
        ("os.kill(os.getpid(), 15)", "clean"),
        ("sys.exit(3)", "unknown"),
        ("os.abort()", "unknown"),
        ("os.kill(os.getpid(), 9)", "unknown"),
        ("raise RuntimeError('the GPU kernel was not built')", "unknown"),
        ("try: raise OSError('no cuda ops')\nexcept OSError: [][0]", "unknown"),
    ],
)
def test_a_failed_gpu_job_is_clean_only_with_evidence(with_gpu, error, verdict):
    run = with_gpu.trace(f"compute()\n{error}")
    assert (run.verdict, run.causes) == (verdict, [])


def test_a_job_without_cuda_needs_no_evidence(without_gpu):
    assert without_gpu.trace("sys.exit(3)").verdict == "clean"


def test_a_failed_compiler_is_quoted(without_gpu, tmp_path):
    (tmp_path / "nvcc").symlink_to("/bin/cat")
    run = without_gpu.trace("subprocess.run(['./nvcc', 'k.cu'], check=True)")
    assert (run.verdict, run.warnings) == ("unknown", ["unexplained-error"])
    assert "k.cu: No such file or directory (in nvcc)" in run.text


@pytest.mark.parametrize(("last", "verdict"), [("{}[0]", "clean"), ("sys.exit(1)", "unknown")])
def test_a_script_has_the_error_of_its_last_command(with_gpu, last, verdict):
    first = with_gpu.script("[][0]", "first.py")
    second = with_gpu.script(f"compute()\n{last}", "second.py")
    script = "; ".join(shlex.join(map(str, command)) for command in (first, second)) + "; exit $?"
    run = with_gpu.machine.trace("sh", "-c", script, LD_LIBRARY_PATH=with_gpu.libraries)
    assert run.verdict == verdict
    assert "IndexError" not in run.text


def test_the_library_that_the_error_names_ended_the_job(without_gpu):
    code = "try: ctypes.CDLL('libcublas.so.12')\nexcept OSError: has_gpu(); raise"
    assert findings_of(without_gpu.trace(code)) == [
        ("library-missing", "cause", "error", "message"),
        ("driver-missing", "cause", "fallback", "trace"),
    ]


def test_a_fallback_that_no_rule_explains_is_unknown(with_gpu):
    warning = "print('Skipping registering GPU devices...', file=sys.stderr)"
    assert with_gpu.trace(f"has_gpu(); {warning}").warnings == ["unexplained-error"]
    assert with_gpu.trace(f"{warning}; compute()").verdict == "clean"


def test_without_output_an_own_error_is_not_known(without_gpu):
    command = without_gpu.script("has_gpu(); {}['secret' + 'word']")
    trace = without_gpu.machine.folder / "quiet.jsonl"
    without_gpu.machine.cudawhy("--no-output", "-o", trace, *command)
    report = without_gpu.machine.report_on(trace)
    assert (report["last_error"], report["findings"][0]["basis"]) == (None, "timing")
    assert "secretword" not in trace.read_text()


def test_pytest_is_judged_by_all_its_failures(without_gpu):
    tests = "def test_rows():\n    has_gpu()\n    assert len([1]) == 2\n"
    needs_gpu = "def test_kernel():\n    ctypes.CDLL('libcuda.so.1')\n"
    trace = without_gpu.machine.folder / "pytest.jsonl"
    for code, verdict in (tests, "clean"), (tests + needs_gpu, "fault"):
        path = without_gpu.script(code, "test_job.py")[-1]
        pytest_command = [sys.executable, "-m", "pytest", "-c", "/dev/null", "--noconftest", path]
        without_gpu.machine.cudawhy(
            "-o", trace, *pytest_command, "-p", "no:cacheprovider", PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
        )
        assert without_gpu.machine.report_on(trace)["verdict"] == verdict


OUT_OF_MEMORY = """def allocate():
    if call('libcudnn.so.9', 'cudaMalloc', 2): raise RuntimeError('CUDA error: out of memory')
"""
LOGGED = "try: allocate()\nexcept RuntimeError as error: print(error, file=sys.stderr)\n"


@pytest.mark.parametrize(
    ("then", "effects"),
    [
        (LOGGED, ["fallback"]),
        (LOGGED + "compute()", []),
        (LOGGED + "raise ValueError('cannot load the model')", ["error"]),
        (LOGGED + "os.kill(os.getpid(), 9)", ["crash"]),
        (
            "import multiprocessing as m\ndef work(): has_gpu(); allocate()\n"
            "m.get_context('fork').Pool(1).apply(work)",
            ["error"],
        ),
    ],
    ids=["logged", "recovered", "reworded", "killed", "pool"],
)
def test_a_printed_failure_counts_until_gpu_work_follows(with_gpu, then, effects):
    run = with_gpu.trace(OUT_OF_MEMORY + ("" if "Pool" in then else "compute()\n") + then)
    assert [(f["code"], f["effect"]) for f in run.findings("cause")] == [
        ("out-of-memory", effect) for effect in effects
    ]


def test_an_interruption_is_no_error(without_gpu):
    run = without_gpu.trace("has_gpu(); raise KeyboardInterrupt")
    assert findings_of(run) == [("driver-missing", "cause", "fallback", "trace")]


@pytest.mark.parametrize(("error", "verdict"), [("[][0]", "unknown"), ("{}[0]", "clean")])
def test_an_empty_list_may_be_that_of_the_machines_gpus(with_gpu, error, verdict):
    assert with_gpu.trace(f"has_gpu()\n{error}", CUDA_VISIBLE_DEVICES=1).verdict == verdict


@pytest.mark.parametrize(
    ("code", "visible", "verdict"),
    [
        ("has_gpu(); prnt()", "", "clean"),
        ("compute(); raise RuntimeError('CUBLAS_STATUS_EXECUTION_FAILED')", None, "unknown"),
    ],
)
def test_a_pipeline_hides_no_error(with_gpu, code, visible, verdict):
    script = shlex.join(map(str, with_gpu.script(code))) + " 2>&1 | cat"
    variables = {"LD_LIBRARY_PATH": with_gpu.libraries, "CUDA_VISIBLE_DEVICES": visible}
    run = with_gpu.machine.trace("sh", "-c", script, **variables)
    assert (run.status, run.verdict) == (0, verdict)


def test_a_later_steps_error_does_not_clear_a_step_that_died_of_cuda(without_gpu):
    first = without_gpu.script("ctypes.CDLL('libcuda.so.1')", "first.py")
    second = without_gpu.script("open('model.pt')", "second.py")
    script = "; ".join(shlex.join(map(str, command)) for command in (first, second))
    assert without_gpu.machine.trace("sh", "-c", script).causes == ["driver-missing"]


def test_a_killed_worker_is_named(with_gpu):
    run = with_gpu.trace("compute(); subprocess.run(['sh', '-c', 'kill -9 $$'], check=True)")
    assert "failed child sh was killed by SIGKILL" in run.text
    assert "memory runs out" in run.text


def test_a_message_before_a_vague_error_is_shown_and_logged(with_gpu):
    said = "Driver does not support the required nvenc API version"
    run = with_gpu.trace(f"has_gpu(); print({said!r}, file=sys.stderr); os.close(99)")
    assert said in run.text
    log = with_gpu.machine.cudawhy("log", run.trace).stdout
    assert f"output {said}" in log
    assert "error  OSError: [Errno 9]" in log
