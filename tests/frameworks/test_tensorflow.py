"""TensorFlow loads its libraries only once it has seen a GPU, so a test double shows it one."""

import doubles
import pytest
from fixing import BASE, CUDA_12, assert_cause, assert_no_loader_finding, cure, replace

COUNTS_GPUS = "import tensorflow as tf; print(len(tf.config.list_physical_devices('GPU')))"
TRAINS = """
import tensorflow as tf
tf.keras.utils.set_random_seed(0)
x = tf.random.normal((64, 4))
model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
model.compile(tf.keras.optimizers.SGD(0.1), "mse")
print(model.fit(x, tf.reduce_sum(x, 1), epochs=30, verbose=0).history["loss"][-1] < 0.01)
"""
SYMPTOM = "Cannot dlopen some GPU libraries"


@pytest.fixture
def tensorflow(install, fetched):
    """Gives an environment with all that `tensorflow[and-cuda]` needs but cuDNN, and these sets."""

    def with_sets(*names):
        env = install(*BASE, *CUDA_12, "tensorflow", *names)
        replace(env, "nvidia-nccl-cu12", fetched("nccl-2.32"))
        return env

    return with_sets


@pytest.fixture
def driver_double(tmp_path):
    for name in "libcuda.so.1", "libnvidia-ml.so.1":
        doubles.library(tmp_path / "double" / name, "frameworks/driver_with_gpu.c")
    return tmp_path / "double"


@pytest.mark.parametrize("libcuda", [None, 595])
def test_training_on_the_cpu(machine, tensorflow, driver, libcuda):
    env = tensorflow("cudnn-9.10")
    run = machine.trace(env.python, "-c", TRAINS, LD_LIBRARY_PATH=driver(libcuda))
    assert (run.status, run.stdout) == (0, "True\n")
    assert_no_loader_finding(run)


def test_a_correct_install_accepts_the_doubles_gpu(machine, tensorflow, driver_double):
    env = tensorflow("cudnn-9.10")
    run = machine.trace(env.python, "-c", COUNTS_GPUS, LD_LIBRARY_PATH=driver_double)
    assert (run.stdout, run.causes, run.warnings) == ("1\n", [], [])


def check_fallback_and_cure(machine, env, code, **variables):
    run = machine.trace(env.python, "-c", COUNTS_GPUS, **variables)
    assert (run.status, run.stdout) == (0, "0\n")
    assert SYMPTOM in run.stderr
    cured = cure(machine, env, assert_cause(run, code, "fallback"), COUNTS_GPUS, **variables)
    assert (cured.stdout, cured.causes) == ("1\n", [])
    assert SYMPTOM not in cured.stderr


def test_no_cudnn(machine, tensorflow, driver_double):
    check_fallback_and_cure(machine, tensorflow(), "library-missing", LD_LIBRARY_PATH=driver_double)


def test_cudnn_8(machine, tensorflow, driver_double):
    env = tensorflow("cudnn-8.9")
    check_fallback_and_cure(machine, env, "major-mismatch", LD_LIBRARY_PATH=driver_double)


def test_cudnn_in_another_site_directory(machine, tensorflow, driver_double, fetched):
    variables = {"LD_LIBRARY_PATH": driver_double, "PYTHONPATH": fetched("cudnn-9.10")}
    check_fallback_and_cure(machine, tensorflow(), "library-unreachable", **variables)


def test_a_preloaded_wrapper_of_dlopen(machine, tensorflow, driver_double, tmp_path):
    """The wrapper, a test double of a profiler's, makes the loader ignore TensorFlow's RUNPATH."""
    wrapper = doubles.library(tmp_path / "libwrapper.so", "frameworks/dlopen_wrapper.c")
    variables = {"LD_LIBRARY_PATH": driver_double, "LD_PRELOAD": wrapper}
    check_fallback_and_cure(machine, tensorflow("cudnn-9.10"), "foreign-interposer", **variables)
