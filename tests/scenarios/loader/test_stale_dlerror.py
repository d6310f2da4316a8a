"""stale-dlerror, on a test double of cuDNN 8."""

import os

import doubles
import pytest
from pasting import paste_and_trace

GLIBC = tuple(map(int, os.confstr("CS_GNU_LIBC_VERSION").split()[1].split(".")[:2]))
# 2.28, 2.36 and 2.39 keep a constructor's error. Ubuntu 20.04's 2.31 is reported not to.
pytestmark = pytest.mark.skipif((2, 28) < GLIBC < (2, 35), reason="this glibc may discard it")


def job(tmp_path, tries, looks_up=None, **front_options):
    """Gives a command that uses a cuDNN 8 whose sub-library's constructor tries that library."""
    directory = tmp_path / "cudnn"
    doubles.library(
        directory / "libcudnn_cnn_infer.so.8",
        "doubles/cudnn_cnn_infer.c",
        "-ldl",
        runpath="$ORIGIN",
        TRIES=f'"{tries}"',
        **({"LOOKS_UP": f'"{looks_up}"'} if looks_up else {}),
    )
    front = doubles.library(
        directory / "libcudnn.so.8",
        "doubles/cudnn_front_8.c",
        "-ldl",
        runpath="$ORIGIN",
        **front_options,
    )
    program = doubles.build("programs/calls_in_turn.c", tmp_path / "job", "-ldl")
    return [program, front, "cudnnCreateConvolutionDescriptor"]


def trace_stale(machine, command, **variables):
    run = machine.trace(*command, **variables)
    assert "Could not load library libcudnn_cnn_infer.so.8. Error: " in run.stderr
    assert (run.causes, run.warnings, run.cause["effect"]) == (["stale-dlerror"], [], "crash")
    paste_and_trace(machine, run.cause["fix"], *command, **variables)
    return run


def test_nvrtc_is_bundled_under_another_name(bare_machine, tmp_path):
    nvrtc = doubles.library(tmp_path / "cudnn/libnvrtc-672ee683.so.11.2")
    cublas = doubles.library(
        tmp_path / "cudnn/libcublasLt.so.11", runpath="$ORIGIN", TRIES='"libnvrtc.so"'
    )
    program, *arguments = job(tmp_path, "libnvrtc.so")
    run = trace_stale(bare_machine, [program, cublas, *arguments])
    assert run.cause["summary"].endswith("a leftover error about libnvrtc.so")
    assert "libcudnn_cnn_infer.so.8" in run.evidence("requested by")[0]
    assert nvrtc.with_name("libnvrtc.so").resolve() == nvrtc


def test_the_driver_has_no_unversioned_name(bare_machine, tmp_path):
    libcuda = doubles.driver(tmp_path / "driver")
    stub = doubles.driver(tmp_path / "cuda/lib64/stubs", init_status=34)
    stub.rename(stub.with_name("libcuda.so"))
    variables = {"LD_LIBRARY_PATH": libcuda.parent, "CUDA_HOME": tmp_path / "cuda"}
    run = trace_stale(bare_machine, job(tmp_path, "libcuda.so"), **variables)
    assert run.cause["fix"]["commands"] == [f"ln -s -- {libcuda} {tmp_path}/cudnn/libcuda.so"]


def test_the_library_is_not_installed_at_all(bare_machine, tmp_path):
    run = trace_stale(bare_machine, job(tmp_path, "libnvrtc.so"))
    assert run.cause["fix"]["env"] == {"LD_PRELOAD": f"{tmp_path}/cudnn/libcudnn_cnn_infer.so.8"}


def test_a_look_up_that_only_the_message_shows(bare_machine, tmp_path):
    trace_stale(bare_machine, job(tmp_path, "libm.so.6", looks_up="no_such_function"))


def test_a_release_that_checks_the_handle_is_healthy(bare_machine, tmp_path):
    command = job(tmp_path, "libnvrtc.so", CHECKS_HANDLE=1)
    assert bare_machine.trace(*command).report["findings"] == []
    assert bare_machine.trace(*command, "crash").causes == []


def test_a_dependency_that_is_really_missing(bare_machine, tmp_path):
    command = job(tmp_path, "libnvrtc.so")
    gone = doubles.library(tmp_path / "libgone.so.1")
    doubles.library(tmp_path / "cudnn/libcudnn_cnn_infer.so.8", needs=[gone])
    gone.unlink()
    run = bare_machine.trace(*command)
    assert run.causes == ["library-missing"]
    assert "libgone.so.1" in run.cause["summary"]
