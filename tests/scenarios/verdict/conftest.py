import sys

import doubles
import gpus
import pytest

PRELUDE = """import ctypes, os, subprocess, sys
def call(library, function, *arguments):
    return ctypes.CDLL(library)[function](*arguments)
def has_gpu():
    try: return call("libcuda.so.1", "cuInit", 0) == 0
    except OSError: return False
def compute():
    memory = ctypes.byref(ctypes.c_void_p())
    assert has_gpu() and not call("libcuda.so.1", "cuMemAlloc_v2", memory, 8)
"""


class Jobs:
    """Writes Python scripts that use test doubles of CUDA, and traces them."""

    def __init__(self, machine, libraries):
        self.machine, self.libraries = machine, libraries

    def script(self, code, name="job.py"):
        path = self.machine.folder / name
        path.write_text(PRELUDE + code + "\n")
        return [sys.executable, "-S", path]

    def trace(self, code, **variables):
        return self.machine.trace(*self.script(code), LD_LIBRARY_PATH=self.libraries, **variables)


@pytest.fixture
def without_gpu(bare_machine):
    return Jobs(bare_machine, None)


@pytest.fixture
def with_gpu(host, tmp_path):
    """Each function of its libcudnn.so.9 returns the status that it is given."""
    host.gpu()
    gpus.driver(tmp_path / "lib")
    doubles.library(tmp_path / "lib/libcudnn.so.9", "doubles/statuses.c")
    return Jobs(host.machine, tmp_path / "lib")
