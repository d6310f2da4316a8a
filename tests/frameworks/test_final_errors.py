"""Real frameworks on a machine without a GPU. Each looks for one first, and then the job ends
well, hits its own bug, or needs the GPU after all."""

from pathlib import Path

import pytest
from fixing import BASE, CUDA_12

FRAMEWORKS = {
    "torch": (
        [*BASE, "torch", "cuda-13", "cudnn-9.19-cu13"],
        "import torch\ndevice = 'cuda' if torch.cuda.is_available() else 'cpu'\n"
        "x = torch.ones(2, 3, device=device)\n",
    ),
    "jax": ([*BASE, *CUDA_12, "jax", "cudnn-9.10"], "import jax\nx = jax.numpy.ones((2, 3))\n"),
    "tensorflow": (
        [*BASE, *CUDA_12, "tensorflow", "cudnn-9.10"],
        "import tensorflow as tf\nx = tf.ones((2, 3))\n",
    ),
    "cupy": (
        [*BASE, *CUDA_12, "cupy-12"],
        "import cupy, numpy\ntry: cupy.is_available()\nexcept RuntimeError: pass\n",
    ),
    "onnxruntime": (
        [*BASE, *CUDA_12, "onnxruntime-gpu", "cudnn-9.10"],
        "import onnxruntime, onnxruntime.datasets\nonnxruntime.preload_dlls()\n"
        "session = onnxruntime.InferenceSession(onnxruntime.datasets.get_example('mul_1.onnx'),"
        " providers=['CUDAExecutionProvider'])\n",
    ),
    "ctranslate2": (
        [*BASE, "ctranslate2"],
        "import ctranslate2\nctranslate2.get_cuda_device_count()\n",
    ),
}

LOADER = """class Rows(torch.utils.data.Dataset):
    def __len__(self): return 2
    def __getitem__(self, index): return {}
list(torch.utils.data.DataLoader(Rows(), num_workers=1))
"""
LOGGED = """import logging, sys
try: int('three')
except ValueError: logging.exception('bad row'); sys.exit(1)
"""
POOL = """import multiprocessing
def work(n): return 1 / n
multiprocessing.get_context('fork').Pool(1).map(work, [0])
"""


@pytest.fixture
def report_on(machine, install, driver):
    def report_on(framework, code, *runner, libcuda=None, **variables):
        sets, prelude = FRAMEWORKS[framework]
        script = machine.folder / "test_job.py"
        script.write_text(prelude + code + "\n")
        trace = machine.folder / "trace.jsonl"
        command = [install(*sets).python, *runner, script]
        run = machine.cudawhy("-o", trace, *command, LD_LIBRARY_PATH=driver(libcuda), **variables)
        print(run.stdout, run.stderr)
        return machine.report_on(trace)

    return report_on


def causes_that_ended(report):
    return [f["code"] for f in report["findings"] if f["effect"] in ("error", "crash")]


@pytest.mark.parametrize(
    ("framework", "code", "verdict"),
    [
        ("torch", "modle = x; model.sum()", "clean"),
        ("torch", "x @ x", "clean"),
        ("torch", "x.sum().backward()", "clean"),
        ("torch", "torch.load('no-such.pt')", "clean"),
        ("torch", "torch.nn.Linear(3, 1).load_state_dict({})", "clean"),
        ("torch", "torch.cuda.is_availble()", "clean"),
        ("torch", "import no_such_module", "clean"),
        ("torch", LOADER.format("{}['label']"), "clean"),
        ("torch", LOGGED, "clean"),
        ("torch", POOL, "clean"),
        ("jax", "x @ x", "clean"),
        ("jax", "jax.jit(lambda v: 1 if v > 0 else 0)(1.0)", "unknown"),
        ("tensorflow", "x @ x", "clean"),
        ("tensorflow", "tf.ones(2, dtype='flaot32')", "clean"),
        ("cupy", "numpy.ones(3).reshape(2, 2)", "clean"),
        ("onnxruntime", "session.run(None, {})", "unknown"),
        ("ctranslate2", "ctranslate2.Translator('no-such-model')", "unknown"),
    ],
)
def test_an_own_bug_is_not_blamed_on_cuda(report_on, framework, code, verdict):
    report = report_on(framework, code)
    assert report["exit_status"] == 1
    assert (causes_that_ended(report), report["verdict"]) == ([], verdict)


@pytest.mark.parametrize(
    ("framework", "code"),
    [
        ("torch", "x.cuda()"),
        ("torch", "assert torch.cuda.is_available()"),
        ("torch", LOADER.format("x.cuda()")),
        ("jax", "jax.devices('gpu')"),
        ("tensorflow", "tf.config.list_physical_devices('GPU')[0]"),
        ("cupy", "cupy.ones(3)"),
    ],
)
@pytest.mark.parametrize(("libcuda", "cause"), [(None, "driver-missing"), (595, "device-missing")])
def test_a_job_that_needs_the_gpu_is_ended_by_its_absence(
    report_on, framework, code, libcuda, cause
):
    assert causes_that_ended(report_on(framework, code, libcuda=libcuda)) == [cause]


@pytest.mark.parametrize(
    ("test", "status", "causes"),
    [
        ("assert x.sum() == 6", 0, []),
        ("assert x.sum() == 5", 1, []),
        ("x.cuda()", 1, ["driver-missing"]),
    ],
)
def test_under_pytest(report_on, test, status, causes):
    runner = ["-m", "pytest", "-c", "/dev/null", "-p", "no:cacheprovider"]
    variables = {
        "PYTHONPATH": Path(pytest.__file__).parents[1],
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1,
    }
    report = report_on("torch", f"def test_it():\n    {test}", *runner, **variables)
    assert (report["exit_status"], causes_that_ended(report)) == (status, causes)
