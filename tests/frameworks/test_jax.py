"""JAX checks its libraries before cuInit. Whatever fails, it logs that and uses the CPU."""

import pytest
from fixing import BASE, CUDA_12, assert_cause, assert_no_loader_finding, cure, replace

WITHOUT_CUDNN = [*BASE, *CUDA_12, "jax"]
JAX = [*WITHOUT_CUDNN, "cudnn-9.10"]

DIFFERENTIATES = "import jax; print(jax.jit(jax.grad(lambda x: x**3))(2.0), jax.default_backend())"
ON_THE_CPU = (0, "12.0 cpu\n")
# Without a GPU, this is as far as a correct install gets.
PASSED_ITS_CHECKS = "cuInit(0) failed: CUDA_ERROR_NO_DEVICE"


def test_work_that_is_meant_for_the_cpu(machine, install):
    run = machine.trace(install(*JAX).python, "-c", DIFFERENTIATES, JAX_PLATFORMS="cpu")
    assert (run.status, run.stdout) == ON_THE_CPU
    assert (run.verdict, run.warnings) == ("clean", [])


@pytest.mark.parametrize(("libcuda", "code"), [(None, "driver-missing"), (595, "device-missing")])
def test_a_correct_install_without_a_gpu(machine, install, driver, libcuda, code):
    run = machine.trace(install(*JAX).python, "-c", DIFFERENTIATES, LD_LIBRARY_PATH=driver(libcuda))
    assert (run.status, run.stdout) == ON_THE_CPU
    assert (PASSED_ITS_CHECKS in run.stderr) == bool(libcuda)
    assert (run.cause["code"], run.cause["effect"]) == (code, "fallback")
    assert_no_loader_finding(run)


def check_fallback_and_cure(machine, env, path, symptom, code):
    run = machine.trace(env.python, "-c", DIFFERENTIATES, LD_LIBRARY_PATH=path)
    assert (run.status, run.stdout) == ON_THE_CPU
    assert symptom in run.stderr
    cause = assert_cause(run, code, "fallback")
    cured = cure(machine, env, cause, DIFFERENTIATES, LD_LIBRARY_PATH=path)
    assert symptom not in cured.stderr
    assert PASSED_ITS_CHECKS in cured.stderr
    return cause["fix"]


def test_an_old_nvjitlink_on_the_search_path(machine, install, fetched, driver):
    path = f"{fetched('nvjitlink-12.1')}/nvidia/nvjitlink/lib:{driver(595)}"
    symptom = "Unable to load cuSPARSE"
    fix = check_fallback_and_cure(machine, install(*JAX), path, symptom, "library-shadowed")
    assert (fix["commands"], fix["env"]) == ([], {"LD_LIBRARY_PATH": str(driver(595))})


def test_an_old_nvjitlink_wheel(machine, install, fetched, driver):
    """JAX's own requirement allows 12.1, and cuSPARSE's names no version."""
    env = install(*JAX)
    replace(env, "nvidia-nvjitlink-cu12", fetched("nvjitlink-12.1"))
    check_fallback_and_cure(machine, env, driver(595), "Unable to load cuSPARSE", "library-too-old")


def test_an_old_runtime_wheel(machine, install, fetched, driver):
    env = install(*JAX)
    replace(env, "nvidia-cuda-runtime-cu12", fetched("cudart-12.0"))
    symptom = "Outdated CUDA installation found"
    check_fallback_and_cure(machine, env, driver(595), symptom, "library-too-old")


def test_cudnn_8(machine, install, driver):
    env = install(*WITHOUT_CUDNN, "cudnn-8.9")
    check_fallback_and_cure(machine, env, driver(595), "Unable to load cuDNN", "major-mismatch")


def test_an_older_cudnn_9_is_not_why_there_is_no_gpu(machine, install, driver):
    """That cuDNN is below JAX's minimum, but XLA rejects it only once it has a device."""
    env = install(*WITHOUT_CUDNN, "cudnn-9.2")
    run = machine.trace(env.python, "-c", DIFFERENTIATES, LD_LIBRARY_PATH=driver(595))
    assert PASSED_ITS_CHECKS in run.stderr
    assert run.causes == ["device-missing"]


def test_the_stub_ahead_of_the_driver(machine, install, driver):
    path = f"{driver('stub')}:{driver(595)}"
    check_fallback_and_cure(machine, install(*JAX), path, "error 34", "driver-stub")
