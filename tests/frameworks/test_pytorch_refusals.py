"""PyTorch refuses these by itself, and no call fails. Test doubles give it a GPU to count."""

import doubles
import gpus
import pytest
from fixing import BASE

LOADER = """
import torch
class Samples(torch.utils.data.Dataset):
    def __len__(self): return 1
    def __getitem__(self, index): return {sample}
assert torch.cuda.is_available()
list(torch.utils.data.DataLoader(Samples(), num_workers=1))
"""
CHECKPOINT = """
import torch
torch.serialization.default_restore_location(torch.UntypedStorage(1), "cuda:2")
"""


@pytest.fixture
def run_torch(host, machine, install, tmp_path):
    host.gpu("580.65.06")
    env = install(*BASE, "torch", "cuda-13", "cudnn-9.19-cu13")
    gpus.driver(tmp_path / "driver", "580.65.06", 13000)
    flags = ["-DRUNTIME", "-DCUDA=13000"]
    runtime = doubles.library(tmp_path / "libcounting.so", "doubles/gpu_libraries.c", *flags)

    def run_torch(code):
        variables = {"LD_LIBRARY_PATH": tmp_path / "driver", "LD_PRELOAD": runtime}
        return machine.trace(env.python, "-c", code, **variables)

    return run_torch


@pytest.mark.parametrize(
    ("sample", "causes"), [("torch.zeros(1).cuda()", ["fork-after-init"]), ("1 / 0", [])]
)
def test_a_data_loaders_worker(run_torch, sample, causes):
    run = run_torch(LOADER.format(sample=sample))
    assert (run.status, run.causes, run.warnings) == (1, causes, [])


def test_a_checkpoint_from_a_machine_with_more_gpus(run_torch):
    assert run_torch(CHECKPOINT).causes == ["device-out-of-range"]
