"""Each way to install gives a working program and package, away from the checkout."""

import json
import shutil
import sys
from pathlib import Path

import doubles
import installers
import pytest
from harness import CUDAWHY, calling
from installers import PIP, UV, run

USE_THE_API = """
import ctypes, cudawhy, sys
cudawhy.watch()
ctypes.CDLL(sys.argv[1]).cuInit(0)
print(cudawhy.report(failed=True).causes[0].code, cudawhy.check().findings[0].code)
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return installers.copy_of_the_source(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="module", params=["venv", "uv", "conda"])
def environment(request, tmp_path_factory):
    prefix = tmp_path_factory.mktemp(request.param) / "env"
    return prefix, installers.create(request.param, prefix)


@pytest.fixture
def stub(tmp_path):
    return doubles.driver(tmp_path / "stubs", init_status=34)


@pytest.fixture
def works(bare_machine, stub):
    """Tries all three C programs, by the command and, given an interpreter, by the package."""

    def works(program, python=None, **variables):
        variables["LD_LIBRARY_PATH"] = stub.parent
        assert program.read_bytes().startswith(b"\x7fELF")
        job = [sys.executable, "-c", calling(stub, "cuInit", then="sys.exit(3)")]
        for command in [[program], [python, "-m", "cudawhy"]] if python else [[program]]:
            traced = bare_machine.run(*command, *job, **variables)
            assert (traced.returncode, "cause[driver-stub]" in traced.stderr) == (3, True)
            checked = bare_machine.run(*command, "check", "--format", "json", **variables)
            assert json.loads(checked.stdout)["findings"][0]["code"] == "driver-stub"
        assert not list(bare_machine.state.glob("unpacked/*/cudawhy-probe"))
        if python:
            used = bare_machine.run(python, "-c", USE_THE_API, stub, **variables)
            assert (used.stdout, used.stderr) == ("driver-stub driver-stub\n", "")

    return works


def leftovers(directory):
    return list(directory.rglob("*cudawhy*"))


@pytest.mark.parametrize("way", ["wheel", "checkout", "git"])
def test_install_and_uninstall(environment, way, wheel, source, works):
    prefix, pip = environment
    what = {"wheel": wheel, "checkout": ".", "git": f"git+file://{source}"}[way]
    run(*pip, "install", "--no-cache-dir", what, cwd=source)
    away = source.rename(source.with_name("away"))
    try:
        works(prefix / "bin/cudawhy", prefix / "bin/python")
    finally:
        away.rename(source)
        run(*pip, "uninstall", *["-y"] * ("uv" not in pip), "cudawhy")
    assert leftovers(prefix) == []


def test_target(package, env, works):
    works(package / "bin/cudawhy", env.python, PYTHONPATH=package)


def test_anothers_build_hook_beside_the_package(package, env, tmp_path, works):
    site = shutil.copytree(package, tmp_path / "site")
    (site / "build_hook.py").touch()
    works(site / "bin/cudawhy", env.python, PYTHONPATH=site)


def test_user(wheel, tmp_path, works):
    python, base = Path(sys.executable).resolve(), tmp_path / "a user's"
    # Debian's Python asks for this even for a user's own directory.
    variables = {"PYTHONUSERBASE": base, "PIP_BREAK_SYSTEM_PACKAGES": 1}
    run(*PIP, "--python", python, "install", "--user", "--ignore-installed", wheel, **variables)
    works(base / "bin/cudawhy", python, PYTHONUSERBASE=base)
    run(*PIP, "--python", python, "uninstall", "-y", "cudawhy", **variables)
    assert leftovers(base) == []


@pytest.mark.parametrize(
    "tool", [[*UV, "tool"], [sys.executable, "-m", "pipx"]], ids=["uv", "pipx"]
)
def test_as_a_tool(tool, wheel, tmp_path, works):
    links, home = tmp_path / "links", tmp_path / "tools"
    variables = {"UV_TOOL_BIN_DIR": links, "UV_TOOL_DIR": home}
    variables |= {"PIPX_BIN_DIR": links, "PIPX_HOME": home, "PIPX_MAN_DIR": home / "man"}
    variables |= {"HOME": tmp_path / "home"}
    run(*tool, "install", "--python", sys.executable, wheel, **variables)
    works(links / "cudawhy")
    run(*tool, "uninstall", "cudawhy", **variables)
    assert leftovers(links) == []


def test_editable(source, env, works):
    run(*UV, "pip", "install", "--python", env.python, "--editable", source)
    works(env.prefix / "bin/cudawhy", env.python)


def test_a_source_archive_builds(source, env, tmp_path, machine):
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=source)
    run(*UV, "pip", "install", "--python", env.python, *tmp_path.glob("*.tar.gz"))
    version = machine.run(env.python, "-m", "cudawhy", "--version").stdout
    assert version == machine.run(CUDAWHY, "--version").stdout != ""


def test_a_build_names_the_system_package_that_it_lacks(source, env, tmp_path):
    compiler = tmp_path / "cc"
    compiler.write_text('#!/bin/sh\ncase "$*" in *libjansson.a) exit ;; esac\nexec cc "$@"\n')
    compiler.chmod(0o755)
    failed = installers.attempt(*PIP, "--python", env.python, "install", source, CC=compiler)
    assert failed.returncode == 1
    assert "apt-get install libjansson-dev\n" in failed.stdout
    assert "Traceback" not in failed.stdout


def test_a_build_without_make_says_so(source, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    failed = installers.attempt(*build, cwd=source, PATH=tmp_path)
    assert (failed.returncode, "without make, which is not installed" in failed.stdout) == (1, True)


def test_only_a_wheel_to_distribute_needs_the_notices(source, tmp_path):
    (tmp_path / "dpkg-query").symlink_to(shutil.which("false"))
    build = ["sh", "-c", f'PATH="{tmp_path}:$PATH" exec "$@"', "sh", sys.executable, "-m"]
    build += ["hatchling", "build", "-t", "wheel", "-d", tmp_path]
    refused = installers.attempt(*build, cwd=source, CUDAWHY_REQUIRE_NOTICES=1)
    assert (refused.returncode, list(tmp_path.glob("*.whl"))) == (1, [])
    assert "has the notice of libelf.a" in run(*build, cwd=source)
    assert len(list(tmp_path.glob("*.whl"))) == 1
