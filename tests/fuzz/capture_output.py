"""Runs failing programs, and saves what they print in seeds/output. The unit tests read it too.

Usage: capture_output.py SITE [NAME...]

SITE is a directory with ipython, loguru, pytest, ray, rich and tqdm, from `pip install --target`.
Python and PyTorch come from the cache that tests/support/pins.py fills. No GPU is needed: the
programs raise the GPU errors themselves.
"""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "support"))
import pins  # noqa: E402

HELPERS = """\
def load(name):
    return {}[name]


def allocate():
    raise RuntimeError("CUDA error: out of memory")


def train():
    try:
        allocate()
    except RuntimeError as error:
        raise ValueError("bad batch") from error
"""

CHAIN = """
    def main(gpu):
        try:
            helpers.train()
        except ValueError:
            helpers.load("label")
    main(gpu=0)
"""
GROUP = """
    def caught(function):
        try:
            function()
        except Exception as error:
            return error
    inner = ExceptionGroup("inner", [TypeError("never raised"), caught(lambda: 1 / 0)])
    raise ExceptionGroup("outer", [caught(helpers.train), inner])
"""
TESTS = """
    import pytest, subprocess, sys, traceback
    def test_passes():
        try:
            helpers.load("noise")
        except KeyError:
            traceback.print_exc()
    def test_assert():
        gpus = []
        assert len(gpus) == 1
    def test_chain():
        print("ValueError: only printed")
        helpers.train()
    def test_own():
        expected = "CUDA error: no kernel image is available for execution on the device"
        helpers.load("label")
    @pytest.fixture
    def data():
        open("runs/cuda/data.txt")
    def test_setup(data):
        pass
"""
PYTEST = "-m pytest -p no:cacheprovider job.py"

# Each is the program, and optionally Python's arguments and its version.
SAMPLES = {
    **{f"chain-3.{minor}": (CHAIN, "job.py", f"3.{minor}") for minor in range(9, 15)},
    "group-3.11": (GROUP, "job.py", "3.11"),
    "group-3.14": (GROUP, "job.py", "3.14"),
    "syntax-3.9": ("def f(:\n    pass", "job.py", "3.9"),
    "syntax-3.14": ("def f(:\n    pass", "job.py", "3.14"),
    "notes": (
        """
        error = ValueError("first line\\nsecond line\\n\\nthird line")
        error.add_note("a note")
        raise error from OSError("never raised")
        """,
    ),
    "one-line": ("", "-c gpus=[];print(typo)", "3.13"),
    "recursion": ("def f():\n    f()\nf()",),
    "shutdown-3.9": (
        SHUTDOWN := """
        import atexit, warnings
        class Pool:
            def __del__(self):
                raise OSError("in a destructor")
        pool = Pool()
        atexit.register(lambda: 1 / 0)
        atexit.register(lambda: warnings.warn("leaked GPU handles"))
        helpers.load("label")
        """,
        "job.py",
        "3.9",
    ),
    "shutdown-3.14": (SHUTDOWN, "job.py", "3.14"),
    "thread": (
        """
        import queue, threading
        threading.Thread(target=helpers.allocate).start()
        queue.Queue().get(timeout=1)
        """,
    ),
    "process": (
        """
        import multiprocessing
        worker = multiprocessing.Process(target=helpers.train)
        worker.start()
        worker.join()
        """,
    ),
    "pool": ("import multiprocessing\nmultiprocessing.Pool(1).apply(helpers.train)",),
    "futures": (
        """
        from concurrent.futures import ProcessPoolExecutor
        ProcessPoolExecutor(1).submit(helpers.allocate).result()
        """,
    ),
    "logging": (
        """
        import logging, sys
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        def main():
            try:
                helpers.train()
            except ValueError:
                logging.exception("training failed")
                sys.exit(1)
        main()
        """,
    ),
    # As vLLM does it, with a prefix on every line.
    "prefixed": (
        """
        import sys, traceback
        try:
            helpers.train()
        except ValueError:
            for line in ("Engine failed to start.\\n" + traceback.format_exc()).split("\\n"):
                prefix = "\\033[1;36m(Engine pid=77)\\033[0;0m ERROR 01-02 03:04:05 [core.py:70]"
                print(prefix, line, file=sys.stderr)
        sys.exit(1)
        """,
    ),
    "child": ("import subprocess\nsubprocess.run(['false', '--gpu', 'cuda:0'], check=True)",),
    "argparse": (
        """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--gpu")
        parser.add_argument("data")
        parser.parse_args()
        """,
    ),
    "tqdm": (
        """
        import sys, tqdm
        for step in (bar := tqdm.tqdm(range(9), mininterval=0)):
            if step == 2:
                sys.stderr.write("the loss is not finite\\n")
                sys.exit(1)
        """,
    ),
    "faulthandler": ("import ctypes\nctypes.string_at(0)", "-X faulthandler job.py", "3.14"),
    "loguru": (
        """
        from loguru import logger
        @logger.catch(onerror=lambda _: exit(1))
        def main():
            helpers.train()
        main()
        """,
    ),
    "rich": (
        """
        import json, rich.traceback
        rich.traceback.install()
        try:
            json.loads("{")
        except ValueError:
            gpus = []
            raise RuntimeError("x" * 30 + " CUDA error: no kernel image is available"
                               " for execution on the device")
        """,
    ),
    "ipython": (CHAIN, "-m IPython --no-banner --HistoryManager.enabled=False job.py"),
    "unittest": (
        """
        import unittest
        class Tests(unittest.TestCase):
            def test_chain(self):
                "Has a description."
                helpers.train()
            def test_equal(self):
                self.assertEqual([1], [2])
        unittest.main()
        """,
    ),
    "pytest": (TESTS, PYTEST),
    "pytest-short": (TESTS, f"{PYTEST} --tb=short --color=yes"),
    "pytest-native": (TESTS, f"{PYTEST} --tb=native"),
    "pytest-summary": (TESTS, f"{PYTEST} --tb=no"),
    "pytest-collection": ("import ctypes\nctypes.CDLL('libcudnn.so.77')", PYTEST),
    "dataloader": (
        """
        import torch
        class Data:
            def __len__(self):
                return 1
            def __getitem__(self, index):
                helpers.train()
        list(torch.utils.data.DataLoader(Data(), num_workers=1))
        """,
    ),
    "spawn": (
        """
        import torch
        torch.multiprocessing.start_processes(helpers.load, start_method="fork")
        """,
    ),
    "torchrun": (
        """
        import torch
        torch.distributed.init_process_group("gloo")
        helpers.train()
        """,
        "-m torch.distributed.run --master-addr 127.0.0.1 job.py",
    ),
    "torch-no-driver": ("import torch\ntorch.zeros(1).cuda()",),
    # Ray's own code formats the error as for a task, without a cluster.
    "ray": (
        """
        import ray.exceptions, traceback
        try:
            helpers.allocate()
        except RuntimeError as error:
            failure = ray.exceptions.RayTaskError(
                "train", traceback.format_exc(), error, "ray::train", 7, "127.0.0.1"
            )
        raise failure.as_instanceof_cause()
        """,
    ),
}
ON_STDOUT = ("pytest", "ipython")

# Each is a source file's name and text, and a shell command.
NATIVE_SAMPLES = {
    "terminate": (
        "a.cpp",
        '#include <stdexcept>\nint main() { throw std::runtime_error("CUDA failed\\nat line 2"); }',
        "c++ a.cpp && exec ./a.out",
    ),
    "compiler": (
        "a.c",
        'char *text = "error: no" + missing;\n#include <no_such_header.h>',
        "cc -c a.c",
    ),
    "rust": (
        "a.rs",
        'fn main() { eprintln!("starting"); panic!("no batches"); }',
        "rustc a.rs && RUST_BACKTRACE=1 ./a",
    ),
}


def save(name, command, directory, **variables):
    run = subprocess.run(
        command, cwd=directory, env=os.environ | variables, capture_output=True, timeout=300
    )
    text = run.stdout if name.startswith(ON_STDOUT) else run.stderr
    site = b"/opt/env/lib/python3.11/site-packages"
    for path in filter(None, variables.get("PYTHONPATH", "").split(":")):
        text = text.replace(path.encode(), site)
    text = re.sub(rb"[\w./~-]*/conda/python-[\d.]+", b"/opt/env", text)
    text = text.replace(directory.encode(), b"/srv/cuda-job")
    text = re.sub(rb"(host +: )\S+", rb"\1node1", text)
    (HERE / "seeds/output" / name).write_bytes(text)


def capture(name, site, directory):
    if name in NATIVE_SAMPLES:
        file, source, command = NATIVE_SAMPLES[name]
        Path(directory, file).write_text(source + "\n")
        save(name, ["sh", "-c", command], directory)
        return
    source, arguments, version = (*SAMPLES[name], *["", "job.py", "3.11"][len(SAMPLES[name]) :])
    Path(directory, "helpers.py").write_text(HELPERS)
    Path(directory, "job.py").write_text(f"import helpers\n{textwrap.dedent(source)}\n")
    sets = [site, *(str(pins.folder_of(name)) for name in ("torch", "numpy"))]
    save(
        name,
        [pins.folder_of(f"python-{version}") / "bin/python", *arguments.split()],
        directory,
        PYTHONPATH=":".join(sets) if version == "3.11" else "",
        PYTHON_COLORS="1",
        IPYTHONDIR=directory,
    )


if __name__ == "__main__":
    for sample in sys.argv[2:] or [*SAMPLES, *NATIVE_SAMPLES]:
        # As long as the name that replaces it, so that boxes keep their shape.
        with tempfile.TemporaryDirectory(prefix="", dir="/tmp") as folder:
            capture(sample, sys.argv[1], folder)
