"""Makes clean environments, and installs into them as a user would."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PIP = [sys.executable, "-m", "pip"]
UV = [sys.executable, "-m", "uv"]
OLDEST_PYTHON = "3.9"


def attempt(*command, cwd=None, **variables):
    """Runs a command in the tests' own environment, which configures the package index."""
    ours = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    # The optimiser is most of a build's time.
    env = ours | {"CFLAGS": "-O0"} | {name: str(value) for name, value in variables.items()}
    words = [str(word) for word in command]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(words, cwd=cwd, env=env, timeout=600, **output)


def run(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def create(kind, prefix):
    """Makes an environment, and returns the command that runs pip in it."""
    if kind == "venv":
        venv.create(prefix, symlinks=True)
        return [*PIP, "--python", prefix / "bin/python"]
    if kind == "uv":
        run(*UV, "venv", "--python", sys.executable, prefix)
        return ["env", f"UV_PYTHON={prefix}/bin/python", *UV, "pip"]
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if not conda:
        pytest.skip("micromamba, mamba or conda is not installed")
    channel = ["--override-channels", "-c", "conda-forge"]
    run(conda, "create", "-qy", "-p", prefix, *channel, f"python={OLDEST_PYTHON}", "pip")
    return [prefix / "bin/python", "-m", "pip"]


def copy_of_the_source(directory):
    """A repository of the files as they are now, committed or not, with nothing built."""
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@invalid", "-c", "commit.gpgsign=false"]
    for words in ["init"], ["add", "."], ["commit", "--no-verify", "-m", "Copy"]:
        run("git", *author, *words, cwd=directory)
    return directory
