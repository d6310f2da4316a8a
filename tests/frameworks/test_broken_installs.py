"""Other ways in which real environments get broken."""

import pytest
from fixing import BASE, CUDA_12, assert_cause, cure, uninstall
from harness import calling

TORCH = [*BASE, *CUDA_12, "torch-cu12", "triton", "cudnn-9.10"]
IMPORT = "import torch"


@pytest.mark.parametrize(
    ("pinned", "path"),
    [
        ("nccl-2.18", "nvidia/nccl/lib/libnccl.so.2"),
        ("cudart-12.0", "nvidia/cuda_runtime/lib/libcudart.so.12"),
        ("torch-2.5", "torch/lib/libc10.so"),
    ],
)
def test_a_forgotten_preload(machine, install, fetched, pinned, path):
    env = install(*TORCH)
    run = machine.trace(env.python, "-c", IMPORT, LD_PRELOAD=fetched(pinned) / path)
    cause = assert_cause(run, "library-shadowed", "error")
    assert cause["fix"]["env"] == {"LD_PRELOAD": None}
    cure(machine, env, cause, IMPORT)


def test_a_disk_that_filled_up_during_the_install(machine, install):
    env = install(*TORCH)
    path = env.site / "nvidia/nvjitlink/lib/libnvJitLink.so.12"
    with path.open("rb") as whole:
        start = whole.read(1 << 22)
    path.unlink()
    path.write_bytes(start)
    run = machine.trace(env.python, "-c", IMPORT)
    cure(machine, env, assert_cause(run, "library-broken", "crash"), IMPORT)


@pytest.mark.parametrize("packages", [["cusparselt"], ["curand", "cufile"]])
def test_packages_that_were_left_out_to_save_space(machine, install, packages):
    env = install(*TORCH)
    for package in packages:
        uninstall(env, f"nvidia-{package}-cu12")
    run = machine.trace(env.python, "-c", IMPORT)
    cause = assert_cause(run, "library-missing", "error")
    assert cause["fix"]["env"] == {}
    cure(machine, env, cause, IMPORT)


def test_an_extension_loaded_before_its_framework(machine, install):
    env = install(*TORCH, "torchvision-for-2.9")
    code = calling(env.site / "torchvision/_C.so")
    cause = assert_cause(machine.trace(env.python, "-c", code), "library-unreachable", "error")
    assert "import torch first" in cause["fix"]["summary"]
    cure(machine, env, cause, code)


def test_a_limit_on_address_space(machine, install):
    command = [
        "sh",
        "-c",
        'ulimit -v 600000; exec "$@"',
        "sh",
        install(*TORCH).python,
        "-c",
        IMPORT,
    ]
    cause = assert_cause(machine.trace(*command), "library-broken", "error")
    assert "ulimit -v" in cause["fix"]["summary"]


def test_cublas_with_another_releases_cublaslt(machine, install, fetched):
    older = fetched("torch-2.5") / "nvidia/cublas/lib/libcublas.so.12"
    env = install("cuda-12")
    command = [env.python, "-c", calling(older, "cublasGetCudartVersion")]
    run = machine.trace(*command, LD_LIBRARY_PATH=env.site / "nvidia/cublas/lib")
    assert (run.stdout, run.causes, run.warnings) == ("12080\n", [], ["sublibrary-mismatch"])
    cured = machine.trace(*command, **run.report["findings"][0]["fix"]["env"])
    assert (cured.stdout != run.stdout, cured.report["findings"]) == (True, [])
