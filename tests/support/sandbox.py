"""Hides this machine's CUDA from a command, with bubblewrap. The system is never changed."""

import functools
import glob
import os
import re
import shutil
import subprocess
from pathlib import Path

CUDA_NAME = re.compile(r"lib(cud(a|art|nn)|cublas|nvrtc|nvJitLink|cufft|cusparse|nvidia-ml)\w*[.-]")
INSTALL_PATTERNS = [
    "usr/local/cuda*",
    "usr/local/cudnn*",
    "usr/local/nvidia",
    "usr/lib/cuda",
    "usr/lib/wsl",
    "opt/cuda*",
    "opt/cudnn*",
    "opt/nvidia",
]
# A private /dev, since libcuda creates device nodes when run as root. No network, since frameworks
# query cloud metadata servers.
BUBBLEWRAP = ["bwrap", "--bind", "/", "/", "--dev", "/dev", "--unshare-net", "--die-with-parent"]
LDCONFIG = shutil.which("ldconfig") or "/sbin/ldconfig"


@functools.cache
def why_unusable():
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    try:
        trial = subprocess.run([*BUBBLEWRAP, "true"], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not work here: {error}"
    return f"bubblewrap does not work here: {trial.stderr.strip()}" if trial.returncode else None


@functools.cache
def cached_cuda_libraries():
    """The readable CUDA libraries in the loader's cache. A machine may have no cache."""
    if not shutil.which(LDCONFIG):
        return []
    listing = subprocess.run([LDCONFIG, "-p"], capture_output=True, text=True, timeout=60).stdout
    paths = [Path(path) for path in re.findall(r"=> (.*)", listing)]
    return [path for path in paths if CUDA_NAME.match(path.name) and os.access(path, os.R_OK)]


def install_dirs():
    """The directories, not empty, that hold nothing but a CUDA installation."""
    found = [path for pattern in INSTALL_PATTERNS for path in glob.glob(f"/{pattern}/*")]
    return sorted({Path(path).parent.resolve() for path in found})


def machine_has_cuda():
    return bool(cached_cuda_libraries() or install_dirs())


def without_entries(directory, pattern, scratch):
    """bwrap arguments that replace a directory with links to its entries that do not match."""
    original, links = scratch / "original", scratch / "links"
    original.mkdir(parents=True)
    links.mkdir()
    for entry in directory.iterdir():
        if not re.match(pattern, entry.name):
            target = entry.readlink() if entry.is_symlink() else original / entry.name
            (links / entry.name).symlink_to(target)
    return ["--bind", str(directory), str(original), "--bind", str(links), str(directory)]


def hiding_cuda(scratch):
    """The prefix for a command. `scratch` is an empty directory that must outlive it."""
    installs = install_dirs()
    words = [*BUBBLEWRAP]
    for install in installs:
        words += ["--tmpfs", str(install)]
    directories = {path.parent.resolve() for path in cached_cuda_libraries()}
    shared = [f for f in sorted(directories) if not any(f.is_relative_to(i) for i in installs)]
    for number, directory in enumerate(shared):
        words += without_entries(directory, CUDA_NAME, scratch / str(number))
    return words
