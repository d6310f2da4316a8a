"""The reader of GPU code, on NVIDIA's libraries and on nvcc's output, against cuobjdump."""

import collections
import re
import shutil
import subprocess

import gpus
import pytest


def gpu_code_of(machine, path, tmp_path):
    """`check` skips the GPU code of NVIDIA's own libraries, so it is given a renamed copy."""
    run = machine.check("--no-gpu", shutil.copy(path, tmp_path / "kernels.so"))
    (record,) = [file for file in run.events("file") if file["path"].endswith("/kernels.so")]
    counts = dict(word.split("=") for word in record["gpu_code"])
    return {target: int(count) for target, count in counts.items()}, record.get("ptx_version")


@pytest.mark.parametrize(
    ("name", "path", "ptx_version"),
    [
        ("cudnn-9.10", "nvidia/cudnn/lib/libcudnn_engines_runtime_compiled.so.9", 88),
        ("cudnn-9.19-cu13", "nvidia/cudnn/lib/libcudnn_engines_precompiled.so.9", 91),
        ("cuda-13", "nvidia/cu13/lib/libcublas.so.13", 90),
        ("torch", "torch/lib/libtorch_cuda_linalg.so", None),
    ],
)
def test_the_counts_are_cuobjdumps(bare_machine, fetched, tmp_path, name, path, ptx_version):
    (cuobjdump,) = fetched("cuobjdump").glob("nvidia/*/bin/cuobjdump")
    expected = collections.Counter()
    for option, kind in ("--list-elf", "sm"), ("--list-ptx", "compute"):
        listing = subprocess.run(
            [cuobjdump, option, fetched(name) / path], capture_output=True, text=True, timeout=120
        ).stdout
        expected.update(f"{kind}_{n}" for n in re.findall(r"\.sm_(\d+a?)f?\.\w+$", listing, re.M))
    counts, version = gpu_code_of(bare_machine, fetched(name) / path, tmp_path)
    # cuobjdump's list omits the "f" suffix of a family-specific target.
    plain = collections.Counter()
    for target, count in counts.items():
        plain[target.rstrip("f")] += count
    assert (plain, version) == (expected, ptx_version)


@pytest.fixture
def nvcc(tmp_path):
    if not shutil.which("nvcc") or "release 13" not in subprocess.getoutput("nvcc --version"):
        pytest.skip("this needs the nvcc of CUDA 13")
    (tmp_path / "main.cu").write_text("__global__ void k() {} int main() { k<<<1, 1>>>(); }")

    def nvcc(*codes):
        flags = [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in codes]
        command = ["nvcc", "main.cu", "-o", "main", "--no-device-link", *flags]
        subprocess.run(command, cwd=tmp_path, check=True, timeout=300)
        return tmp_path / "main"

    return nvcc


def test_each_kind_of_target_from_nvcc(bare_machine, nvcc, tmp_path):
    codes = ["sm_75", "sm_90a", "sm_100f", "compute_80", "compute_120a", "compute_100f"]
    assert gpu_code_of(bare_machine, nvcc(*codes), tmp_path)[0] == dict.fromkeys(codes, 1)


def test_a_program_from_nvcc_against_a_double_of_a_gpu(host, nvcc, tmp_path):
    host.gpu("595.45.04")
    driver = gpus.driver(tmp_path / "driver", "595.45.04", cuda=13020).parent
    program = nvcc("sm_80", "sm_90a")

    def causes_on(capability):
        variables = {"LD_LIBRARY_PATH": driver, "DOUBLE_GPUS": f"{capability}:1"}
        return host.machine.check(program, **variables).causes

    assert [causes_on(capability) for capability in (86, 90)] == [[], []]
    assert [causes_on(capability) for capability in (75, 120)] == [["arch-unsupported"]] * 2
    gpus.driver(tmp_path / "driver", "595.45.04", cuda=12090)
    assert causes_on(86) == ["driver-too-old"]
