"""Stages the CTranslate2 failure in a temporary folder, shows the report, and applies its fix.

CTranslate2's wheels bundle a renamed copy of cuDNN's small front library and none of the rest,
which pip puts in another folder.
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
from harness import CUDAWHY, TIME_LIMIT, Environment

PARTS = ["libcudnn.so.9", "libcudnn_graph.so.9", "libcudnn_ops.so.9"]
PROGRAM = """
import ctypes, sys
status = ctypes.CDLL({front!r}).cudnnCreateTensorDescriptor(ctypes.byref(ctypes.c_void_p()))
if status:
    sys.exit(f"cuDNN failed with status {{status}}")
print("cuDNN works")
"""


def find_real_cudnn():
    sites = [*site.getsitepackages(), site.getusersitepackages(), pins.folder_of("cudnn-9.10")]
    folders = [path.parent for path in sandbox.cached_cuda_libraries()]
    folders += [
        *Path("/usr/local").glob("cuda*/lib*"),
        *(Path(s, "nvidia/cudnn/lib") for s in sites),
    ]
    return next((f for f in folders if all((f / part).exists() for part in PARTS)), None)


def stage(env, real, major):
    """Returns the front library that the program will use."""
    wheel = env.site / "nvidia/cudnn/lib"
    front = env.site / f"ctranslate2.libs/libcudnn-74a4c495.so.{major}"
    if not real:
        doubles.cudnn(wheel, f"{major}.10.2")
        return doubles.cudnn_front(front, f"{major}.1.0")
    wheel.mkdir(parents=True)
    front.parent.mkdir()
    for part in PARTS:
        shutil.copy(real / part, wheel)
    return shutil.copy(real / PARTS[0], front)


def demonstrate(scratch):
    must_hide = sandbox.machine_has_cuda()
    cannot_hide = must_hide and sandbox.why_unusable()
    prefix = sandbox.hiding_cuda(scratch / "sandbox") if must_hide and not cannot_hide else []
    real = None if cannot_hide else find_real_cudnn()
    if real:
        print(f"Using a copy of the real cuDNN 9 in {real}.")
    else:
        why = (
            f"This machine's CUDA cannot be hidden ({cannot_hide})"
            if cannot_hide
            else "No cuDNN 9 was found"
        )
        print(f"{why}, so this uses a tiny stand-in for cuDNN.")

    env = Environment(scratch / "venv")
    # A major that no real cuDNN has keeps the stand-in from finding the machine's own.
    front = stage(env, real, major=99 if cannot_hide else 9)
    (scratch / "transcribe.py").write_text(PROGRAM.format(front=str(front)))
    inherited = {name: value for name, value in os.environ.items() if name in ("TERM", "NO_COLOR")}
    variables = inherited | {
        "PATH": f"{env.python.parent}:{os.environ['PATH']}",
        "HOME": str(scratch),
    }

    def cudawhy(*arguments, **options):
        command = [*prefix, CUDAWHY, *arguments]
        return subprocess.run(command, cwd=scratch, env=variables, timeout=TIME_LIMIT, **options)

    print("\n$ cudawhy python transcribe.py", flush=True)
    if cudawhy("python", "transcribe.py").returncode == 0:
        sys.exit("The staged failure did not happen.")
    report = json.loads(cudawhy("report", "--format", "json", capture_output=True).stdout)
    fix = report["findings"][0]["fix"]["env"]
    variables |= fix
    print(f"\n$ export LD_LIBRARY_PATH={fix['LD_LIBRARY_PATH']}")
    print("$ cudawhy python transcribe.py", flush=True)
    if cudawhy("--fail-on", "warning", "python", "transcribe.py").returncode != 0:
        sys.exit("The fix did not cure it.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="cudawhy-demo-") as folder:
        demonstrate(Path(folder).resolve())
