"""`%load_ext cudawhy`, in a real kernel."""

import contextlib
import signal
import sys

import doubles
import gpus
import kernels
import pytest
from harness import TIME_LIMIT

CAUSE = "cause[library-unreachable]"
COUNT_REPORTS = """
import ctypes, sys
reports = []
def count(event, details):
    if event == "subprocess.Popen" and "attach" in details[1]:
        reports.append(details)
sys.addaudithook(count)
"""


def describing(front):
    return f"ctypes.CDLL('{front}').cudnnCreateTensorDescriptor(ctypes.byref(ctypes.c_void_p()))"


@pytest.fixture
def start(bare_machine, package):
    with contextlib.ExitStack() as stack:

        def start(**variables):
            kernel = stack.enter_context(
                kernels.started(bare_machine, PYTHONPATH=package, **variables)
            )
            kernel.run(COUNT_REPORTS)
            return kernel

        yield start


@pytest.fixture
def kernel(start):
    kernel = start()
    assert kernel.run("%load_ext cudawhy") == kernels.Cell(None, [])
    return kernel


@pytest.fixture
def failing(unreachable_cudnn):
    """A cell that fails on CUDA, with an error that does not say so."""
    return (
        f"if {describing(unreachable_cudnn(RETURNS_STATUS=1))}:\n    raise RuntimeError('no model')"
    )


def test_the_report_follows_the_traceback_each_time(kernel, failing):
    # By then the shim has stopped writing repeats.
    for _ in range(12):
        cell = kernel.run(failing)
        assert (cell.error, cell.kinds[0], cell.text.count(CAUSE)) == ("RuntimeError", "error", 1)


def test_the_python_line_names_the_cell(kernel, failing):
    assert "  at           Cell In[3], line 2\n" in kernel.run(f"pass\n{failing}").text


def test_other_failures_are_silent_and_cheap(kernel, failing):
    others = ["1 / 0", "cuda", "def (", "{}['gpu']", "open('cuda.txt')", "import cuda_typo"]
    others += [
        "int('x')",
        "raise RuntimeError('other')",
        "assert 1 == 2",
        "raise KeyboardInterrupt",
    ]
    for reports in 0, 1:
        for code in others:
            cell = kernel.run(code)
            assert (cell.error is not None, cell.text) == (True, "")
        assert kernel.run("print(len(reports))").text == f"{reports}\n"
        assert CAUSE in kernel.run(failing).text
    assert kernel.run("import _lsprof; raise RuntimeError('after a new load')").text == ""


def test_an_error_that_names_cuda_gets_an_earlier_cause(kernel, tmp_path):
    assert kernel.run("raise RuntimeError('tensors on cuda:0 and cpu')").text == ""
    stub = doubles.driver(tmp_path / "<b>stubs", init_status=34)
    assert kernel.run(f"gpu = ctypes.CDLL('{stub}').cuInit(0) == 0").outputs == []
    chained = "raise ValueError('no') from OSError('CUDA error')"
    for code in (
        "raise RuntimeError('Found no NVIDIA driver')",
        "assert gpu",
        "gpus = []; gpus[0]",
        chained,
    ):
        cell = kernel.run(code)
        assert ("cause[driver-stub]" in cell.text, "<b>stubs" in cell.text) == (True, True)
        assert set(cell.kinds) == {"error", "stream"}


def test_the_magic_and_unloading(kernel, failing):
    assert kernel.run("%cudawhy").text.startswith("cudawhy: ")
    assert "takes no arguments" in kernel.run("%cudawhy now").text
    kernel.run("%reload_ext cudawhy")
    assert kernel.run(failing).text.count(CAUSE) == 1
    assert CAUSE in kernel.run("%cudawhy").text
    assert kernel.run("%unload_ext cudawhy") == kernels.Cell(None, [])
    assert kernel.run(failing).text == ""
    assert kernel.run("%cudawhy").error == "UsageError"


def test_its_own_trouble_never_breaks_a_cell(start, failing):
    kernel = start(CUDAWHY_DIR="/dev/null/events")
    loading = kernel.run("%load_ext cudawhy")
    assert (loading.error, "not recording: no directory" in loading.text) == (None, True)
    kernel.run("import tempfile; tempfile.tempdir = '/dev/null'")
    cell = kernel.run("raise RuntimeError('CUDA error')")
    assert (cell.error, cell.kinds.count("error")) == ("RuntimeError", 1)
    assert cell.text.startswith("cudawhy: no report on this cell: cannot write a temporary trace")
    assert kernel.run("%cudawhy").error is None


def test_after_an_abort_a_plain_report_names_the_cause(start, unreachable_cudnn, package, tmp_path):
    # Raw events can be read only in their own mount namespace, so both commands share a sandbox.
    script = f'timeout {TIME_LIMIT} "$@"; echo $? >status; "$0" report >report.txt'
    kernel = start(launcher=["sh", "-c", script, package / "bin/cudawhy"])
    assert kernel.run("%load_ext cudawhy\n%cudawhy").error is None
    kernel.client.execute(describing(unreachable_cudnn()))
    assert kernel.process.wait(timeout=TIME_LIMIT) == 1
    assert int((tmp_path / "status").read_text()) == 128 + signal.SIGABRT
    assert CAUSE in (tmp_path / "report.txt").read_text()


def test_a_child_of_an_earlier_cell_is_left_out(kernel, unreachable_cudnn, tmp_path):
    (tmp_path / "job.py").write_text(f"import ctypes; {describing(unreachable_cudnn())}")
    stub = doubles.driver(tmp_path / "stubs", init_status=34)
    running = f"import subprocess; subprocess.run(['{sys.executable}', 'job.py'], check=True)"
    assert CAUSE in kernel.run(running).text
    kernel.run(f"!{sys.executable} job.py; true")
    assert CAUSE in kernel.run("%cudawhy").text
    assert kernel.run("raise RuntimeError('CUDA error')").text == ""
    text = kernel.run(f"ctypes.CDLL('{stub}').cuInit(0); raise RuntimeError('CUDA error')").text
    assert ("cause[driver-stub]" in text, CAUSE in text, text.count("not seen  ")) == (
        True,
        False,
        1,
    )


def test_a_worker_from_an_earlier_cell_counts_when_it_dies(kernel, unreachable_cudnn, tmp_path):
    (tmp_path / "job.py").write_text(f"import ctypes; input(); {describing(unreachable_cudnn())}")
    kernel.run(
        f"import subprocess; job = subprocess.Popen(['{sys.executable}', 'job.py'], stdin=-1)"
    )
    assert CAUSE in kernel.run("job.communicate(b'\\n'); raise RuntimeError('it died')").text


@pytest.mark.parametrize("asks", ["by the runtime", "by itself", "a stub"])
def test_choosing_the_cpu_is_not_blamed_for_other_errors(start, tmp_path, asks):
    runtime = gpus.library(tmp_path, "RUNTIME")
    asking = f"ctypes.CDLL('{runtime}').cudaGetDeviceCount(ctypes.byref(ctypes.c_int()))"
    if asks == "by itself":
        asking = "try: ctypes.CDLL('libcuda.so.1')\nexcept OSError: pass"
    if asks == "a stub":
        doubles.driver(tmp_path, init_status=34)
    kernel = start(LD_LIBRARY_PATH=tmp_path)
    kernel.run("%load_ext cudawhy\nimport subprocess")
    for code in f"{asking}\nint('x')", "subprocess.run(['false', '--gpus'], check=True)":
        cell = kernel.run(code)
        assert (cell.error is not None, cell.text) == (True, "")
    telling = "subprocess.run('echo no CUDA; false', shell=True, check=True, capture_output=True)"
    assert "cause[driver-" in kernel.run("raise RuntimeError('Found no NVIDIA driver')").text
    assert "warning[driver-" in kernel.run(telling).text


def test_an_idle_gpu_is_not_blamed_for_other_errors(start, tmp_path):
    kernel = start()
    kernel.run(f"ctypes.CDLL('{gpus.library(tmp_path, 'RUNTIME')}')\n%load_ext cudawhy")
    assert kernel.run("import _lsprof; int('x')").text == ""
    assert "warning[gpu-unused]" in kernel.run("raise RuntimeError('CUDA error')").text


@pytest.mark.parametrize(
    ("magic", "name"), [("time", "<timed exec>"), ("timeit", "<magic-timeit>")]
)
def test_timed_code_has_the_line_that_its_traceback_gives(kernel, failing, magic, name):
    assert (
        f"  at           {name}:4\n"
        in kernel.run(f"%%{magic}\nx = 1\ny = 2\nz = 3\n{failing}").text
    )


def test_both_cells_of_a_cause_in_their_order(kernel, tmp_path):
    for name, function in ("early", "old_function"), ("late", "new_function"):
        shared = doubles.provider(tmp_path / name / "libshared.so.1", function)
        module = doubles.importer(tmp_path / name / "core.so", function, shared, runpath="$ORIGIN")
        text = kernel.run(f"ctypes.CDLL('{module}')").text
    assert "  at           Cell In[4], line 1\n" in text
    assert "  loaded at    Cell In[3], line 1\n" in text
