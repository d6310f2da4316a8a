"""Checks the report on a framework's run, and applies the fix that its report printed."""

import os
import subprocess
from importlib import metadata

import pins

BASE = ["common", "numpy"]
CUDA_12 = ["cuda-12", "cudart-12"]

# These are true of any run that asks for a GPU in the sandbox.
NO_GPU = {"driver-missing", "device-missing"}


def uninstall(env, package):
    command = [env.python, "-I", "-m", "pip", "uninstall", "--quiet", "--yes", package]
    subprocess.run(command, check=True, timeout=300)


def replace(env, package, directory):
    """Puts the set in `directory` in the place of a package, as installing another version does."""
    uninstall(env, package)
    pins.link(directory, env.site)


def versions(env, package):
    return [found.version for found in metadata.distributions(name=package, path=[str(env.site)])]


def assert_no_loader_finding(run):
    assert ([code for code in run.causes if code not in NO_GPU], run.warnings) == ([], [])


def assert_cause(run, code, effect):
    """Requires this one cause besides the lack of a GPU, and nothing unexplained. Returns it."""
    causes = [cause for cause in run.findings("cause") if cause["code"] not in NO_GPU]
    assert [(cause["code"], cause["effect"]) for cause in causes] == [(code, effect)]
    assert [warning for warning in run.warnings if warning.startswith("unexplained")] == []
    return causes[0]


def _run_in_shell(machine, env, command):
    """Runs a fix with network access, for pip. It can write only to the test's directories."""
    downloads = pins.cache_folder() / "pip"
    downloads.mkdir(exist_ok=True)
    confined = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--die-with-parent"]
    for directory in env.prefix, machine.folder, downloads:
        confined += ["--bind", directory, directory]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    variables |= {"PIP_CACHE_DIR": str(downloads), "TMPDIR": str(machine.folder)}
    print(f"$ {command}", flush=True)
    subprocess.run(
        [*confined, "sh", "-c", command],
        env=variables,
        cwd=machine.folder,
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=1800,
    )


def cure(machine, env, cause, code, **variables):
    """Does what the fix says, and runs the Python code again. No loader finding may be left."""
    fix = cause["fix"]
    assert fix["commands"] or fix["env"], "the fix has nothing to paste"
    for command in fix["commands"]:
        _run_in_shell(machine, env, command)
    cured = machine.trace(env.python, "-c", code, **(variables | fix["env"]))
    assert cured.status == 0, cured.stderr
    assert_no_loader_finding(cured)
    return cured
