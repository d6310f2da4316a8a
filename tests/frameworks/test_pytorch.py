"""PyTorch links its CUDA libraries and checks cuDNN's version, all before it needs a GPU."""

import pins
import pytest
from fixing import (
    BASE,
    CUDA_12,
    assert_cause,
    assert_no_loader_finding,
    cure,
    replace,
    uninstall,
    versions,
)

WITHOUT_CUDNN = [*BASE, *CUDA_12, "torch-cu12", "triton"]
RELEASES = {
    "2.5": [*BASE, "torch-2.5"],
    "2.9": [*WITHOUT_CUDNN, "cudnn-9.10"],
    "2.11": [*BASE, "torch", "cuda-13", "cudnn-9.19-cu13"],
}

CUDNN_VERSION = "import torch; print(torch.backends.cudnn.version())"
TRAINS = """
import torch
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Conv1d(1, 2, 3), torch.nn.Flatten(), torch.nn.Linear(4, 1))
samples = torch.utils.data.TensorDataset(inputs := torch.randn(32, 1, 4), inputs.sum(2))
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for x, y in list(torch.utils.data.DataLoader(samples, 8, num_workers=1)) * 40:
    optimizer.zero_grad()
    (loss := torch.nn.functional.mse_loss(model(x), y)).backward()
    optimizer.step()
print(loss.item() < 0.01)
"""
SUPPRESSES_BOXES = """
import torch, torchvision
print(torchvision.ops.nms(torch.tensor([[0., 0, 2, 2]] * 2), torch.tensor([.1, .9]), .5).tolist())
"""


@pytest.mark.parametrize(("release", "libcuda"), [("2.5", None), ("2.9", 595), ("2.11", None)])
def test_training_on_the_cpu(machine, install, driver, release, libcuda):
    env = install(*RELEASES[release])
    run = machine.trace(env.python, "-c", TRAINS, LD_LIBRARY_PATH=driver(libcuda))
    assert (run.status, run.stdout) == (0, "True\n")
    assert_no_loader_finding(run)


def test_an_old_nvjitlink_that_loses_to_the_preloaded_one(machine, install, fetched):
    env = install(*RELEASES["2.9"], "torchvision-for-2.9")
    old = fetched("nvjitlink-12.1") / "nvidia/nvjitlink/lib"
    run = machine.trace(env.python, "-c", SUPPRESSES_BOXES, LD_LIBRARY_PATH=old)
    assert (run.status, run.stdout) == (0, "[1]\n")
    assert_no_loader_finding(run)


def test_an_old_nvjitlink_on_the_search_path(machine, install, fetched, driver):
    env = install(*RELEASES["2.5"])
    path = f"{fetched('nvjitlink-12.1')}/nvidia/nvjitlink/lib:{driver(595)}"
    run = machine.trace(env.python, "-c", CUDNN_VERSION, LD_LIBRARY_PATH=path)
    assert "undefined symbol: __nvJitLink" in run.stderr
    cause = assert_cause(run, "library-shadowed", "error")
    assert cause["fix"]["env"] == {"LD_LIBRARY_PATH": str(driver(595))}
    assert cure(machine, env, cause, CUDNN_VERSION, LD_LIBRARY_PATH=path).stdout == "90100\n"


@pytest.mark.parametrize(
    ("release", "older", "own"), [("2.9", "cudnn-9.2", 91002), ("2.11", "cudnn-9.10", 91900)]
)
def test_an_older_cudnn_on_the_search_path(machine, install, fetched, release, older, own):
    env = install(*RELEASES[release])
    path = fetched(older) / "nvidia/cudnn/lib"
    run = machine.trace(env.python, "-c", CUDNN_VERSION, LD_LIBRARY_PATH=path)
    assert "cuDNN version incompatibility" in run.stderr
    cause = assert_cause(run, "library-shadowed", "error")
    assert cure(machine, env, cause, CUDNN_VERSION, LD_LIBRARY_PATH=path).stdout == f"{own}\n"


def test_an_older_cudnn_that_was_loaded_first(machine, install, fetched):
    env = install(*RELEASES["2.9"], "onnxruntime-gpu")
    older = fetched("cudnn-9.2") / "nvidia/cudnn/lib"
    preloads = f"import onnxruntime; onnxruntime.preload_dlls(cuda=False, directory='{older}')\n"
    run = machine.trace(env.python, "-c", preloads + CUDNN_VERSION)
    assert "cuDNN version incompatibility" in run.stderr
    cause = assert_cause(run, "library-shadowed", "error")
    (loaded_at,) = [row["text"] for row in cause["evidence"] if row["label"] == "loaded at"]
    assert (cause["python"]["line"], loaded_at[:24]) == (2, "<string>:1 (onnxruntime/")
    # Only an edit of the program can change the order. Any other fix offered must work too.
    swapped = machine.trace(env.python, "-c", f"{CUDNN_VERSION}\n{preloads}")
    assert (swapped.status, swapped.stdout, swapped.causes) == (0, "91002\n", [])
    if cause["fix"]["commands"] or cause["fix"]["env"]:
        assert cure(machine, env, cause, preloads + CUDNN_VERSION).stdout == "91002\n"


def test_an_older_cudnn_wheel_in_place_of_the_pinned_one(machine, install):
    env = install(*WITHOUT_CUDNN, "cudnn-9.2")
    run = machine.trace(env.python, "-c", CUDNN_VERSION)
    assert "cuDNN version incompatibility" in run.stderr
    cause = assert_cause(run, "library-too-old", "error")
    assert cure(machine, env, cause, CUDNN_VERSION).stdout == "91002\n"


def test_an_older_nccl_wheel_in_place_of_the_pinned_one(machine, install, fetched):
    env = install(*RELEASES["2.9"])
    replace(env, "nvidia-nccl-cu12", fetched("nccl-2.18"))
    run = machine.trace(env.python, "-c", CUDNN_VERSION)
    assert "undefined symbol: nccl" in run.stderr
    cause = assert_cause(run, "library-too-old", "error")
    assert cure(machine, env, cause, CUDNN_VERSION).stdout == "91002\n"
    assert versions(env, "nvidia-nccl-cu12") == ["2.27.5"]


def test_torchaudio_for_an_older_torch(machine, install):
    env = install(*RELEASES["2.9"], "torchaudio-for-2.8")
    code = (
        "import torch, torchaudio; print(len(torchaudio.functional.resample(torch.ones(8), 2, 1)))"
    )
    run = machine.trace(env.python, "-c", code)
    assert "Could not load this library" in run.stderr
    assert cure(machine, env, assert_cause(run, "abi-mismatch", "error"), code).stdout == "4\n"


@pytest.mark.parametrize(
    ("release", "stale", "code"),
    [
        ("2.9", "torchvision-for-2.5", "abi-mismatch"),
        # Built for another torch too, so installing CUDA 12's runtime is no cure.
        ("2.11", "torchvision-for-2.9", "major-mismatch"),
    ],
)
def test_torchvision_for_an_older_torch(machine, install, release, stale, code):
    env = install(*RELEASES[release], stale)
    run = machine.trace(env.python, "-c", SUPPRESSES_BOXES)
    assert "operator torchvision::nms does not exist" in run.stderr
    cause = assert_cause(run, code, "error")
    assert cure(machine, env, cause, SUPPRESSES_BOXES).stdout == "[1]\n"


@pytest.fixture
def overwritten(install, fetched):
    """PyTorch for CUDA 13, after something brought in the CUDA 12 wheel of cuDNN."""
    env = install(*RELEASES["2.11"])
    pins.link(fetched("cudnn-9.10"), env.site)
    return env


def test_cudnn_for_cuda_12_written_over_that_for_13(machine, overwritten):
    run = machine.trace(overwritten.python, "-c", CUDNN_VERSION)
    assert "cuDNN version incompatibility" in run.stderr
    cause = assert_cause(run, "package-conflict", "error")
    assert cure(machine, overwritten, cause, CUDNN_VERSION).stdout == "91900\n"
    assert versions(overwritten, "nvidia-cudnn-cu12") == []


def test_uninstalling_one_of_the_two_takes_the_files_of_both(machine, overwritten):
    uninstall(overwritten, "nvidia-cudnn-cu12")
    run = machine.trace(overwritten.python, "-c", CUDNN_VERSION)
    assert "libcudnn.so.9: cannot open shared object file" in run.stderr
    cause = assert_cause(run, "library-missing", "error")
    assert cure(machine, overwritten, cause, CUDNN_VERSION).stdout == "91900\n"
