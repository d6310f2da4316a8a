"""Runs `make demo` in each state of a machine that can be staged here. The system is never changed.

Run this file to try them all. It needs only the standard library and a finished build.
"""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import doubles
import sandbox

ROOT = Path(__file__).resolve().parents[2]
NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
FAILING_BWRAP = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n"
# Patterns for the failure, the report and the cure, in the order in which they must be printed.
EXPECTED = [
    r"\$ cudawhy python transcribe.py\n",
    r"Unable to load any of|Cannot load symbol|cuDNN failed with status",
    r"cause\[library-unreachable\]",
    r"\$ export LD_LIBRARY_PATH=",
    r"\$ cudawhy python transcribe.py\ncuDNN works\n",
]


class State(NamedTuple):
    cuda: str
    bubblewrap: str
    user: str

    def __str__(self):
        return f"cuda-{self.cuda},bubblewrap-{self.bubblewrap},{self.user}"


STATES = [
    State(*choice)
    for choice in itertools.product(
        ["installed", "absent"], ["working", "absent", "failing"], ["root", "non-root"]
    )
]


class CannotStageError(Exception):
    pass


def _require(condition, reason):
    if not condition:
        raise CannotStageError(reason)


def _succeeds(*command):
    run = subprocess.run(command, cwd="/", capture_output=True, timeout=120)
    return run.returncode == 0


def prefix_for_user(user):
    """The prefix that runs a command as "root" or as a "non-root" user."""
    if user == "root":
        _require(os.getuid() == 0, "this user is not root")
    elif os.getuid() == 0:
        _require(shutil.which("setpriv") and _succeeds(*AS_NOBODY, "true"), "setpriv does not work")
        return AS_NOBODY
    return []


def _with_cuda(cuda, scratch):
    """The sandbox that adds or hides a system cuDNN, or none if the machine is in that state."""
    has_cudnn = any(path.name == "libcudnn_ops.so.9" for path in sandbox.cached_cuda_libraries())
    if has_cudnn if cuda == "installed" else not sandbox.machine_has_cuda():
        return []
    _require(not sandbox.why_unusable(), sandbox.why_unusable())
    words = [shutil.which("bwrap"), *sandbox.hiding_cuda(scratch / "sandbox")[1:]]
    if cuda == "absent":
        return words
    system = doubles.cudnn(scratch / "cudnn").parent
    for library in list(system.iterdir()):
        library.with_suffix("").symlink_to(library.name)
    cache = scratch / "ld.so.cache"
    subprocess.run([sandbox.LDCONFIG, "-X", "-i", "-C", cache, system], check=True, timeout=120)
    return [*words, "--ro-bind", cache, "/etc/ld.so.cache"]


def make_program_dir(bubblewrap, as_user, scratch):
    """A directory of links to the system's programs, without sudo and with the given bwrap."""
    programs = scratch / "bin"
    programs.mkdir()
    pythons = [os.path.realpath(sys.executable), shutil.which("python3", path=os.defpath)]
    python = next((p for p in pythons if p and _succeeds(*as_user, "env", p, "-c", "")), None)
    _require(python, "that user can run no python3")
    links = {path.name: path for d in ("/bin", "/usr/bin") for path in Path(d).iterdir()}
    links.update(python3=python, sudo=None, bwrap=None)
    if bubblewrap == "working":
        links["bwrap"] = shutil.which("bwrap")
        works = links["bwrap"] and _succeeds(*as_user, *sandbox.BUBBLEWRAP, "true")
        _require(works, "bubblewrap does not work for that user")
    elif bubblewrap == "failing":
        (programs / "bwrap").write_text(FAILING_BWRAP)
        (programs / "bwrap").chmod(0o755)
    for name, target in links.items():
        if target:
            os.symlink(target, programs / name)
    return programs


def copy_checkout(target):
    """A copy with its build: another user can read it, and make may relink in it at any time."""
    target.mkdir()
    sources = [path for path in ROOT.iterdir() if path.name not in (".git", "build")]
    subprocess.run(["cp", "-a", *sources, target], check=True, timeout=120)
    built = ["objects", "shim-objects", "stripped", "packages", "cudawhy*", "lib*", "THIRD-*"]
    (target / "build").mkdir()
    sources = [path for pattern in built for path in (ROOT / "build").glob(pattern)]
    subprocess.run(["cp", "-a", *sources, target / "build"], check=True, timeout=120)
    return target


def give_to_nobody(directory):
    subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", directory], check=True, timeout=120)


def run_demo(state):
    """Returns the finished `make demo`, with both of its streams in `stdout`."""
    as_user = prefix_for_user(state.user)
    with tempfile.TemporaryDirectory(prefix="cudawhy-state-") as directory:
        scratch = Path(directory)
        programs = make_program_dir(state.bubblewrap, as_user, scratch)
        outer = _with_cuda(state.cuda, scratch)
        checkout = copy_checkout(scratch / "cudawhy")
        if as_user:
            give_to_nobody(scratch)
        return subprocess.run(
            [*outer, *as_user, "make", "demo"],
            cwd=checkout,
            env={"PATH": str(programs), "HOME": directory},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )


def what_is_wrong(run):
    """None if the demo showed the failure, the report and the cure."""
    rest = run.stdout
    for pattern in EXPECTED:
        if not (found := re.search(pattern, rest)):
            return f"it did not print {pattern}"
        rest = rest[found.end() :]
    return f"it exited with {run.returncode}" if run.returncode else None


def _try(state):
    try:
        run = run_demo(state)
    except CannotStageError as reason:
        return True, f"cannot be staged: {reason}"
    wrong = what_is_wrong(run)
    return not wrong, f"FAILED: {wrong}\n{run.stdout}" if wrong else "ok"


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = {state: pool.submit(_try, state) for state in STATES}
    for state, outcome in outcomes.items():
        print(f"make demo [{state}]: {outcome.result()[1]}")
    sys.exit(not all(outcome.result()[0] for outcome in outcomes.values()))
