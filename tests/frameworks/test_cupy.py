"""CuPy imports without any CUDA library, and loads each when its module is first used."""

import pytest
from fixing import BASE, CUDA_12, assert_cause, assert_no_loader_finding, cure, versions

# Code that is written for both NumPy and CuPy, given a NumPy array.
DISPATCHES = """
import cupy, numpy
x = numpy.arange(4.0)
print(cupy.asnumpy(cupy.get_array_module(x).linalg.norm(x) ** 2).round())
"""
COMPILES = """
from cupy.cuda import nvrtc
program = nvrtc.createProgram('extern "C" __global__ void k() {}', 'k.cu', [], [])
nvrtc.compileProgram(program, [])
print(b'.entry k' in nvrtc.getPTX(program))
"""
LOADS_CUBLAS = "from cupy.cuda import cublas; print(callable(cublas.sgemm))"


@pytest.mark.parametrize("sets", [["cupy-12", *CUDA_12], ["cupy-13"]], ids=["cuda", "no-cuda"])
def test_work_on_the_cpu(machine, install, sets):
    run = machine.trace(install(*BASE, *sets).python, "-c", DISPATCHES)
    assert (run.status, run.stdout) == (0, "14.0\n")
    assert_no_loader_finding(run)


@pytest.mark.parametrize(
    ("sets", "code"),
    [(CUDA_12, "library-unreachable"), ([], "library-missing")],
    ids=["unreachable", "missing"],
)
def test_nvrtc_is_not_found(machine, install, driver, sets, code):
    env = install(*BASE, "cupy-12", *sets)
    run = machine.trace(env.python, "-c", COMPILES, LD_LIBRARY_PATH=driver(595))
    assert "CuPy failed to load libnvrtc.so.12" in run.stderr
    cause = assert_cause(run, code, "error")
    assert cure(machine, env, cause, COMPILES, LD_LIBRARY_PATH=driver(595)).stdout == "True\n"


@pytest.mark.parametrize(
    ("cupy", "cuda", "wanted"),
    [("cupy-11", CUDA_12, "libcublas.so.11"), ("cupy-12", ["cuda-13"], "libcublas.so.12")],
    ids=["11-on-12", "12-on-13"],
)
def test_the_build_for_another_major(machine, install, cupy, cuda, wanted):
    env = install(*BASE, cupy, *cuda)
    run = machine.trace(env.python, "-c", LOADS_CUBLAS)
    assert f"{wanted}: cannot open shared object file" in run.stderr
    cause = assert_cause(run, "major-mismatch", "error")
    assert cure(machine, env, cause, LOADS_CUBLAS).stdout == "True\n"


def test_one_cupy_written_over_another(machine, install):
    env = install(*BASE, *CUDA_12, "cupy-12", "cupy-11")
    path = env.site / "nvidia/cublas/lib"
    run = machine.trace(env.python, "-c", LOADS_CUBLAS, LD_LIBRARY_PATH=path)
    assert "multiple CuPy packages are installed" in run.stderr
    assert "libcublas.so.11: cannot open shared object file" in run.stderr
    cause = assert_cause(run, "package-conflict", "error")
    cured = cure(machine, env, cause, LOADS_CUBLAS, LD_LIBRARY_PATH=path)
    assert (cured.stdout, versions(env, "cupy-cuda11x")) == ("True\n", [])
    assert "multiple CuPy packages" not in cured.stderr
