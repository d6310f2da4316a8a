"""Stages the CTranslate2 failure in a temporary directory, shows the report, and applies its fix.

CTranslate2's wheels bundle a renamed copy of cuDNN's small front library and none of its
sub-libraries, which pip puts in another directory. The failure needs a loader that finds no other
cuDNN, so the system's is hidden with bubblewrap. Where that is impossible, a stand-in uses file
names that no real cuDNN has.

This runs in whichever python3 the user has, so it imports only the standard library.
"""

import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
from pathlib import Path

import doubles
import pins
import sandbox
from platforms import PLATFORM
from venvs import Environment

TIME_LIMIT = 120
PARTS = ["libcudnn.so.9", "libcudnn_graph.so.9", "libcudnn_ops.so.9"]
UNRELEASED_MAJOR = 99
PROGRAM = """
import ctypes, sys
status = ctypes.CDLL({front!r}).cudnnCreateTensorDescriptor(ctypes.byref(ctypes.c_void_p()))
if status:
    sys.exit(f"cuDNN failed with status {{status}}")
print("cuDNN works")
"""
# Prints whether the loader has a file for any name by which cuDNN 9 looks for a sub-library.
LOADER_PROBE = """
import ctypes
def is_found(name):
    try:
        return bool(ctypes.CDLL(name))
    except OSError as error:
        return not str(error).startswith(name + ": cannot open")
print(any(is_found(f"libcudnn_{p}.so{v}") for p in ("graph", "ops") for v in (".9", "")))
"""


class Shell:
    """Runs commands in the scratch directory, with none of the user's loader settings."""

    def __init__(self, scratch, env):
        self.scratch = scratch
        self.sandbox = []
        self.variables = {
            **{name: os.environ[name] for name in ("TERM", "NO_COLOR") if name in os.environ},
            "PATH": f"{env.python.parent}:{os.environ['PATH']}",
            "HOME": str(scratch),
        }
        # A Python built as a shared library may need this to start at all.
        own_libraries = str(Path(sys.base_prefix, "lib"))
        if own_libraries in os.environ.get("LD_LIBRARY_PATH", "").split(":"):
            self.variables["LD_LIBRARY_PATH"] = own_libraries

    def run(self, *command, **options):
        options.update(cwd=self.scratch, env=self.variables, timeout=TIME_LIMIT, text=True)
        return subprocess.run([*self.sandbox, *command], **options)

    def cudawhy(self, *arguments, **options):
        return self.run(PLATFORM.build / "cudawhy", *arguments, **options)

    def finds_no_cudnn(self):
        return self.run("python", "-c", LOADER_PROBE, capture_output=True).stdout == "False\n"


def hide_system_cudnn(shell):
    """Puts the shell in a sandbox if it needs one. Returns why that failed, or None."""
    if not sandbox.machine_has_cuda() and shell.finds_no_cudnn():
        return None
    reason = sandbox.why_unusable()
    if not reason:
        shell.sandbox = sandbox.hiding_cuda(shell.scratch / "sandbox")
        if shell.finds_no_cudnn():
            return None
        shell.sandbox = []
        reason = "bubblewrap did not hide it"
    return reason


def find_real_cudnn():
    sites = [*site.getsitepackages(), site.getusersitepackages(), pins.folder_of("cudnn-9.10")]
    directories = [
        *(path.parent for path in sandbox.cached_cuda_libraries()),
        *(path for root in sandbox.install_dirs() for path in (root / "lib64", root / "lib")),
        *(Path(packages, "nvidia/cudnn/lib") for packages in sites),
    ]
    return next((d for d in directories if all(os.access(d / p, os.R_OK) for p in PARTS)), None)


def stage(env, real, major):
    """Installs both wheels' files. Returns the front library that the program will load."""
    wheel = env.site / "nvidia/cudnn/lib"
    front = env.site / f"ctranslate2.libs/libcudnn-74a4c495.so.{major}"
    if not real:
        # The unversioned name, libcudnn_ops.so, would match a system cuDNN of any major.
        doubles.cudnn(wheel, f"{major}.10.2", VERSIONED_NAMES_ONLY=1)
        return doubles.cudnn_front(front, f"{major}.1.0", VERSIONED_NAMES_ONLY=1)
    wheel.mkdir(parents=True)
    front.parent.mkdir()
    for part in PARTS:
        shutil.copy(real / part, wheel)
    return shutil.copy(real / PARTS[0], front)


def demonstrate(scratch):
    env = Environment(scratch / "venv")
    shell = Shell(scratch, env)
    why_visible = hide_system_cudnn(shell)
    real = None if why_visible else find_real_cudnn()
    if real:
        print(f"Using a copy of the real cuDNN 9 in {real}.")
    elif why_visible:
        print(
            f"This machine's CUDA cannot be hidden ({why_visible}), so this uses a tiny mock "
            f"for cuDNN, with the made-up version {UNRELEASED_MAJOR}."
        )
    else:
        print("No cuDNN 9 was found, so this uses a tiny mock for cuDNN.")
    front = stage(env, real, major=UNRELEASED_MAJOR if why_visible else 9)
    (scratch / "transcribe.py").write_text(PROGRAM.format(front=str(front)))

    print("\n$ cudawhy python transcribe.py", flush=True)
    if shell.cudawhy("python", "transcribe.py").returncode == 0:
        sys.exit("The staged failure did not happen.")
    report = json.loads(shell.cudawhy("report", "--format", "json", capture_output=True).stdout)
    fix = report["findings"][0]["fix"]["env"]
    shell.variables.update(fix)
    print(f"\n$ export LD_LIBRARY_PATH={fix['LD_LIBRARY_PATH']}")
    print("$ cudawhy python transcribe.py", flush=True)
    if shell.cudawhy("--fail-on", "warning", "python", "transcribe.py").returncode != 0:
        sys.exit("The fix did not work.")


def scratch_parent():
    """The loader cannot map libraries from a file system that is mounted noexec."""
    usual = tempfile.gettempdir()
    return PLATFORM.build if os.statvfs(usual).f_flag & os.ST_NOEXEC else usual


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="cudawhy-demo-", dir=scratch_parent()) as directory:
        demonstrate(Path(directory).resolve())
