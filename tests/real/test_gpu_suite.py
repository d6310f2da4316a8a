"""The parts of tests/gpu that need no GPU, so that they still work when one is at hand."""

import importlib
import json
import re
import struct
from pathlib import Path

import pytest
from harness import CUDAWHY

SUITE = Path(__file__).resolve().parents[1] / "gpu"
WORKLOADS = SUITE / "workloads"
EM_CUDA = 190


@pytest.fixture
def mixing(monkeypatch):
    monkeypatch.syspath_prepend(SUITE)
    monkeypatch.delenv("LD_PRELOAD", raising=False)
    return importlib.import_module("mixing")


@pytest.fixture
def pytorch(install):
    return install("torch", "cuda-13", "cudnn-9.19-cu13")


def run_suite(machine, env, build=CUDAWHY.parent, **variables):
    command = [env.python, "-m", "unittest", "discover", "-v", "-s", SUITE]
    return machine.run(*command, CUDAWHY_TEST_BUILD=build, **variables)


def assert_failed_at_once(run, reason):
    assert run.returncode != 0
    assert reason in run.stderr
    assert "Ran 0 tests" in run.stderr


def test_it_fails_without_the_programs(bare_machine, env, tmp_path):
    run = run_suite(bare_machine, env, build=tmp_path)
    assert_failed_at_once(run, f"there is no {tmp_path}/cudawhy")


def test_it_fails_without_pytorch(bare_machine, env):
    assert_failed_at_once(run_suite(bare_machine, env), f"{env.python} cannot import PyTorch")


def test_it_fails_without_a_gpu(sandboxed_machine, pytorch, driver):
    run = run_suite(sandboxed_machine, pytorch, LD_LIBRARY_PATH=driver(595))
    assert_failed_at_once(run, "finds no usable GPU")


@pytest.mark.parametrize(
    ("release", "base", "status"),
    [
        ("cudnn-8.9", "libcudnn_ops_infer.so.8", 14),
        ("cudnn-9.2", "libcudnn_graph.so.9", 1002),
        ("cudnn-9.29-cu13", "libcudnn_graph.so.9", 1002),
    ],
)
def test_a_mix_is_made_of_one_cudnn(bare_machine, install, mixing, tmp_path, release, base, status):
    env = install(release)
    directory = env.site / "nvidia/cudnn/lib"
    (front,) = directory.glob("libcudnn.so.?")
    code = f"import common, ctypes\nctypes.CDLL({str(front)!r})\nprint(common.check_cudnn_parts())"
    command = [env.python, "-c", code]
    variables = mixing.stage(directory / base, tmp_path / "stray")
    run = bare_machine.trace(*command, PYTHONPATH=WORKLOADS, **variables)
    assert (run.stdout, run.causes, run.warnings) == (f"{status}\n", ["sublibrary-mismatch"], [])
    # The installed files are hard links to the cache, and must be as they were.
    assert bare_machine.run(*command, PYTHONPATH=WORKLOADS).stdout == "0\n"


def test_the_foreign_kernel_is_for_another_major(bare_machine, pytorch, tmp_path):
    code = (
        "from foreign_kernel import Path, build_cubin, foreign_architecture\n"
        "for major in 8, 9:\n"
        "    Path(f'for-{major}').write_bytes(build_cubin(foreign_architecture(major)))"
    )
    run = bare_machine.run(pytorch.python, "-c", code, PYTHONPATH=WORKLOADS)
    assert run.returncode == 0, run.stderr
    for major, architecture in (8, 90), (9, 80):
        cubin = (tmp_path / f"for-{major}").read_bytes()
        # CUDA 13 keeps the architecture in the second byte of the ELF header's flags.
        assert struct.unpack_from("<4s14xH29xB", cubin) == (b"\x7fELF", EM_CUDA, architecture)


def test_the_healthy_workloads_run_on_the_cpu(bare_machine, pytorch):
    code = "import compute, train\ntrain.training_step('cpu', batch=2)()"
    run = bare_machine.run(pytorch.python, "-c", code, "cpu", PYTHONPATH=WORKLOADS)
    assert run.returncode == 0, run.stderr
    hashes = json.loads(run.stdout.removeprefix("result "))
    assert len(set(hashes.values())) == 5
    assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in hashes.values())
