"""XLA counts no GPU unless it can load NVML, even after cuInit has succeeded."""

import gpus
from fixing import BASE, CUDA_12, assert_cause


def test_a_container_without_the_utility_capability(machine, install, host, tmp_path):
    machine.sandbox = host.container("docker").gpu().machine.sandbox
    env = install(*BASE, *CUDA_12, "jax", "cudnn-9.10")
    run = machine.trace(
        env.python,
        "-c",
        "import jax; jax.devices()",
        LD_LIBRARY_PATH=gpus.driver(tmp_path / "driver").parent,
        NVIDIA_DRIVER_CAPABILITIES="compute",
    )
    assert "No visible GPU devices" in run.stderr
    cause = assert_cause(run, "library-missing", "error")
    assert "libnvidia-ml.so.1" in cause["summary"]
    assert "NVIDIA_DRIVER_CAPABILITIES=compute,utility" in cause["fix"]["summary"]
