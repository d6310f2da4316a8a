"""Where copies are looked for, typos in LD_LIBRARY_PATH, and unreadable or hanging mounts."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import doubles
import pytest
from harness import CUDAWHY, SHIM, Environment, calling

NAME = "libcufft.so.11"


@pytest.fixture
def command(env):
    return [env.python, "-c", calling(NAME)]


@pytest.mark.parametrize(
    ("directory", "variables"),
    [
        ("venv/lib64/python3.9/site-packages/nvidia/cufft/lib", {}),
        ("home/.local/lib/python3.9/site-packages/cupy.libs", {}),
        ("home/cuda-12.4/lib64", {}),
        ("conda/targets/{cpu}-linux/lib", {"CONDA_PREFIX": "{}/conda"}),
        ("a/toolkit/lib64", {"EBROOTCUDA": "{}/a/toolkit"}),
        ("a/software/CUDA/12.4.0/lib64", {"MODULEPATH": "{}/a/modules/all"}),
        ("a/apps/cuda/12.4/lib64", {"LD_LIBRARY_PATH": "{}/a/apps/cudnn/9.1/lib"}),
    ],
)
def test_each_install_location_is_searched(bare_machine, command, tmp_path, directory, variables):
    directory = tmp_path / directory.format(cpu=os.uname().machine)
    (tmp_path / "a/modules/all").mkdir(parents=True)
    variables = {name: value.format(tmp_path) for name, value in variables.items()}
    assert bare_machine.trace(*command, **variables).causes == ["library-missing"]
    doubles.library(directory / NAME)
    run = bare_machine.trace(*command, **variables)
    assert run.causes == ["library-unreachable"]
    bare_machine.cure(run, *command, **variables)


@pytest.mark.parametrize("directory", ["real/app/lib", "real/app/lib/cuda_v12", "real/app/deps"])
def test_beside_the_caller_and_behind_its_link(bare_machine, env, tmp_path, directory):
    library = doubles.library(tmp_path / directory / NAME)
    real = doubles.library(
        tmp_path / "real/app/lib/user.so", needs=[library], runpath="$ORIGIN/../deps"
    )
    (env.site / "user.so").symlink_to(real)
    run = bare_machine.trace(env.python, "-c", calling(env.site / "user.so"))
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": str(library.parent)}


@pytest.mark.parametrize(
    ("entry", "typo"),
    [
        ("~/tools/kit-12.4/lib64", "does not expand ~"),
        ("$HOME/tools/kit-12.4/lib64", "does not expand $HOME"),
        ('"{}/tools/kit-12.4/lib64"', "keeps quotes"),
        ("/opt/none {}/tools/kit-12.4/lib64", "only at colons"),
        ("{}/tools/kit-12.4/lib64\r", "keeps quotes"),
        ("{}/tools/kit-12.4/lib64/" + NAME, "a file, not a directory"),
        ("{}/tools/kit-12.4", "lib64/ is missing from its end"),
        ("{}/tools/kit-12.4/lib", "no such directory"),
        ("{}/tools/kit-12.1/lib64", "no such directory"),
        ("{}/tolos/kit-12.4/lib64", "no such directory"),
    ],
)
def test_an_entry_that_is_wrong_as_typed(bare_machine, command, entry, typo):
    directory = doubles.library(bare_machine.home / "tools/kit-12.4/lib64" / NAME).parent
    path = f"/first:{entry.format(bare_machine.home)}:/last"
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=path)
    assert (run.causes, typo in run.evidence("mistyped")[0]) == (["library-unreachable"], True)
    assert run.cause["fix"]["env"]["LD_LIBRARY_PATH"].startswith(f"/first:{directory}:")
    bare_machine.cure(run, *command)


def test_a_variable_that_a_parent_drops(bare_machine, command, tmp_path):
    directory = doubles.library(tmp_path / "far/away" / NAME).parent
    run = bare_machine.trace("env", "-u", "LD_LIBRARY_PATH", *command, LD_LIBRARY_PATH=directory)
    assert (run.causes, len(run.evidence("dropped"))) == (["library-unreachable"], 1)


def test_a_stale_cache(sandboxed_machine, command, tmp_path):
    directory = doubles.library(tmp_path / "far/away" / NAME).parent
    (tmp_path / "conf").write_text(f"# CUDA\ninclude {tmp_path}/*.conf\n")
    (tmp_path / "cuda.conf").write_text(f"{directory}\n")
    sandboxed_machine.sandbox += ["--ro-bind", str(tmp_path / "conf"), "/etc/ld.so.conf"]
    (fix,) = sandboxed_machine.trace(*command).cause["fix"]["commands"]
    assert fix.removeprefix("sudo ") == "ldconfig"


def test_a_directory_that_would_break_another_load_is_not_added(bare_machine, env, tmp_path):
    new = doubles.provider(env.site / "app/libruntime.so.6", version="RUNTIME_2")
    user = doubles.importer(env.site / "app/user.so", "answer", new, runpath="$ORIGIN")
    doubles.provider(tmp_path / "cuda/lib/libruntime.so.6", version="RUNTIME_1")
    library = doubles.library(tmp_path / "cuda/lib" / NAME)
    command = [env.python, "-c", calling(user) + calling(NAME)]
    run = bare_machine.trace(*command, CUDA_HOME=tmp_path / "cuda")
    assert run.cause["fix"]["env"] == {"LD_PRELOAD": str(library)}
    bare_machine.cure(run, *command)


def test_what_would_be_missing_next_is_in_the_same_fix(bare_machine, env, tmp_path):
    there = doubles.library(env.site / "nvidia/cublas/lib/libcublas.so.12")
    gone = doubles.library(tmp_path / "gone" / NAME)
    user = doubles.library(env.site / "user.so", needs=[there, gone])
    gone.unlink()
    fix = bare_machine.trace(env.python, "-c", calling(user)).cause["fix"]
    assert fix["commands"] == [f"{env.python} -m pip install nvidia-cufft-cu12"]
    assert fix["env"] == {"LD_LIBRARY_PATH": f"{env.site}/nvidia/cufft/lib:{there.parent}"}


@pytest.mark.parametrize("marker", [".dockerenv", None])
def test_a_container_gets_dockerfile_lines(sandboxed_machine, command, env, marker):
    root = ["--tmpfs", "/"]
    for entry in Path("/").iterdir():
        if entry.is_symlink():
            root += ["--symlink", str(entry.readlink()), str(entry)]
        elif entry.is_dir() and entry.name != "run":
            root += ["--bind", str(entry), str(entry)]
    root += ["--dir", f"/{marker}"] * bool(marker)
    sandboxed_machine.sandbox[1:4] = root
    assert sandboxed_machine.trace(*command).cause["fix"]["dockerfile"] == [
        f"RUN {env.python} -m pip install nvidia-cufft-cu12",
        f"ENV LD_LIBRARY_PATH={env.site}/nvidia/cufft/lib",
    ] * bool(marker)


def test_a_healthy_run_searches_only_where_the_loader_did(bare_machine, command, env, tmp_path):
    spare = doubles.library(env.site / "nvidia/cufft/lib" / NAME)
    directory = doubles.library(tmp_path / "cuda" / NAME).parent
    for ending, is_found in ("", False), ("exit(1)", True):
        run = bare_machine.trace(*command[:2], command[2] + ending, LD_LIBRARY_PATH=directory)
        assert (str(spare) in {file["path"] for file in run.events("file")}) == is_found


def test_link_loops(bare_machine, command, env, tmp_path):
    (env.site / "nvidia").symlink_to(".")
    (env.site / "lib").symlink_to("lib")
    (tmp_path / "cuda").symlink_to("cuda/lib")
    run = bare_machine.trace(
        *command, CUDA_HOME=tmp_path / "cuda", LD_LIBRARY_PATH=env.site / "lib"
    )
    assert run.causes == ["library-missing"]


@pytest.mark.parametrize(
    ("mode", "code"), [(0o000, "library-missing"), (0o111, "library-unreachable")]
)
def test_a_directory_that_cannot_be_listed(sandboxed_machine, command, tmp_path, mode, code):
    directory = doubles.library(tmp_path / "cuda/lib" / NAME).parent
    sandboxed_machine.sandbox += ["--cap-drop", "ALL"]
    directory.chmod(mode)
    try:
        run = sandboxed_machine.trace(*command, CUDA_HOME=directory.parent)
    finally:
        directory.chmod(0o755)
    assert (run.causes, f"{directory} cannot be read" in run.text) == ([code], not mode)


# Mounts a FUSE file system that nobody serves, so that every access waits, and runs a command.
HANGING_MOUNT = """
import ctypes, os, subprocess, sys
device = os.open('/dev/fuse', os.O_RDWR)
options = f'fd={device},rootmode=40000,user_id={os.getuid()},group_id={os.getgid()}'
if ctypes.CDLL(None).mount(b'hang', sys.argv[1].encode(), b'fuse', 0, options.encode()):
    sys.exit(77)
sys.exit(subprocess.run(sys.argv[2:], timeout=120).returncode)
"""


def test_a_mount_that_hangs(sandboxed_machine, command, env, tmp_path):
    (tmp_path / "nfs").mkdir()
    (env.site / "nvidia").symlink_to(tmp_path / "nfs/nvidia")
    sandboxed_machine.sandbox += [
        "--dev-bind-try",
        "/dev/fuse",
        "/dev/fuse",
        "--cap-add",
        "CAP_SYS_ADMIN",
    ]
    mounting = [sys.executable, "-c", HANGING_MOUNT, tmp_path / "nfs"]
    if sandboxed_machine.run(*mounting, "true").returncode:
        pytest.skip("FUSE cannot be mounted here")
    run = sandboxed_machine.run(
        *mounting, CUDAWHY, "--format", "json", *command, CUDA_HOME=tmp_path / "nfs/cuda"
    )
    (cause,) = json.loads(run.stderr.splitlines()[-1])["findings"]
    assert cause["summary"].endswith("which was not found")
    assert any(f"{tmp_path}/nfs did not respond" in item["text"] for item in cause["evidence"])


def in_turn(*commands):
    return ["sh", "-c", "; ".join(shlex.join(map(str, command)) for command in commands)]


def test_a_directory_that_would_break_another_process_is_not_added(
    bare_machine, env, command, tmp_path
):
    new = doubles.provider(env.site / "app/libruntime.so.6", version="RUNTIME_2")
    user = doubles.importer(env.site / "app/user.so", "answer", new, runpath="$ORIGIN")
    doubles.provider(tmp_path / "cuda/lib/libruntime.so.6", version="RUNTIME_1")
    library = doubles.library(tmp_path / "cuda/lib" / NAME)
    run = bare_machine.trace(
        *in_turn([env.python, "-c", calling(user)], command), CUDA_HOME=tmp_path / "cuda"
    )
    assert run.cause["fix"]["env"] == {"LD_PRELOAD": str(library)}


def test_each_process_has_its_own_directories_searched(bare_machine, env, tmp_path):
    commands = []
    for name in NAME, "libcublas.so.12":
        library = doubles.library(tmp_path / "far" / name[:6] / "deps" / name)
        user = doubles.library(library.parents[1] / "user.so", needs=[library])
        commands.append([env.python, "-c", calling(user)])
    assert bare_machine.trace(*in_turn(*commands)).causes == ["library-unreachable"] * 2


def test_each_environment_gets_its_own_fix(bare_machine, env, command, tmp_path):
    other = Environment(tmp_path / "other")
    run = bare_machine.trace(*in_turn(command, [other.python, *command[1:]]))
    pythons = [cause["fix"]["commands"][0].split()[0] for cause in run.findings("cause")]
    assert pythons == [str(env.python), str(other.python)]


def test_a_loader_that_is_not_the_systems_is_never_run(machine, tmp_path):
    system = Path(re.search(r"/\S+/ld-linux\S+", machine.run("ldd", "/bin/sh").stdout)[0])
    loader = Path(shutil.copy(system, tmp_path))
    (tmp_path / "libc.so.6").symlink_to(system.resolve().parent / "libc.so.6")
    program = doubles.build("programs/layout.c", tmp_path / "program", f"-Wl,-I,{loader}", "-ldl")
    machine.run(program, NAME, LD_PRELOAD=SHIM, CUDAWHY_DIR=tmp_path / "events")
    loader.write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    assert machine.cudawhy("collect", "events", "-o", "trace").returncode == 0
    assert (
        '"folders_searched"' in (tmp_path / "trace").read_text(),
        (tmp_path / "ran").exists(),
    ) == (True, False)
