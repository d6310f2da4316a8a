"""The one shim that `make` builds, under the loader of glibc 2.17."""

import doubles
import pytest


@pytest.fixture
def old(fetched):
    """Compiler flags for a program that brings that glibc with it."""
    root = fetched("glibc-2.17") / "x86_64-conda-linux-gnu/sysroot"
    folders = [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", f"-L{root}/lib64"]
    kernel_headers = ["-idirafter/usr/include", "-idirafter/usr/include/x86_64-linux-gnu"]
    return [
        *folders,
        *kernel_headers,
        f"-Wl,-rpath,{root}/lib64,-I,{root}/lib64/ld-linux-x86-64.so.2",
    ]


@pytest.fixture
def watched(old, tmp_path):
    return doubles.library(tmp_path / "libcudnn.so.9", "doubles/statuses.c", *old)


@pytest.mark.parametrize("trap", ["errors", "addresses", "unread_error", "reload"])
def test_traps(machine, old, watched, tmp_path, trap):
    flags = [*old, "-fPIC", "-pthread", "-ldl"]
    run = machine.trace(
        doubles.build("programs/traps.c", tmp_path / "traps", *flags), trap, watched
    )
    assert (run.status, run.report["not_seen"]) == (0, [])
    assert "glibc-2.17" in run.library("libc.so.6")["path"]


def test_a_program_that_does_not_link_libdl(machine, old, watched, tmp_path):
    program = doubles.build("programs/binder.c", tmp_path / "binder", watched, *old)
    run = machine.trace(program, LD_LIBRARY_PATH=tmp_path)
    assert (run.status, len(run.failures)) == (0, 3)
    assert f"library    {watched}" in run.text
