"""Libraries that intercept CUDA by dlsym, by their exports or by patching, on test doubles."""

import sys

import doubles
import gpus
import pytest
from harness import calling
from pasting import paste_and_trace


@pytest.fixture
def program(tmp_path):
    return doubles.build("programs/calls_in_turn.c", tmp_path / "job", "-ldl")


@pytest.fixture
def libcuda(tmp_path):
    return gpus.driver(tmp_path / "driver")


def interposer(tmp_path, how):
    path = tmp_path / "vgpu/libvgpu.so"
    return doubles.library(path, "doubles/interposer.c", "-ldl", **{f"BY_{how}": 1})


def linked_to(tmp_path, library):
    flags = ["-Wl,--no-as-needed", library, f"-Wl,-rpath,{library.parent}", "-ldl"]
    return doubles.build("programs/calls_in_turn.c", tmp_path / "job", *flags)


def test_a_dlsym_that_resolves_a_function_to_its_caller(bare_machine, tmp_path):
    command = [
        linked_to(tmp_path, doubles.cudnn(tmp_path / "cudnn")),
        "cudnnCreateTensorDescriptor",
    ]
    other = doubles.library(tmp_path / "libother.so")
    variables = {"LD_PRELOAD": f"{interposer(tmp_path, 'DLSYM')}:{other}"}
    assert bare_machine.trace(*command, **variables).report["findings"] == []

    # The double's front makes a tail call, which only an unoptimised build turns into recursion.
    doubles.library(
        tmp_path / "cudnn/libcudnn.so.9", "doubles/cudnn_front.c", "-O0", runpath="$ORIGIN"
    )
    variables["FAULT"] = "global-scope"
    run = bare_machine.trace("sh", "-c", 'ulimit -s 256; exec "$@"', "sh", *command, **variables)
    assert (run.causes, run.cause["effect"]) == (["foreign-interposer"], "crash")
    assert "first call of libcudnn_ops.so.9, which libvgpu.so intercepts" in run.cause["summary"]
    assert run.cause["fix"]["env"] == {"LD_PRELOAD": str(other)}
    paste_and_trace(bare_machine, run.cause["fix"], *command, **variables)


def test_a_failed_look_up_that_only_the_final_error_shows(bare_machine, libcuda, tmp_path):
    variables = {"LD_PRELOAD": interposer(tmp_path, "DLSYM"), "FAULT": "global-scope"}
    run = bare_machine.trace(sys.executable, "-S", "-c", calling(libcuda, "cuInit"), **variables)
    assert (run.causes, run.warnings, run.cause["effect"]) == (["foreign-interposer"], [], "error")
    assert "could not find cuInit in the loaded libcuda.so.1" in run.cause["summary"]


def test_a_dlsym_that_hides_the_driver(host, tmp_path):
    machine = host.gpu().machine
    front = doubles.cudnn(tmp_path / "cudnn")
    graph = front.with_name("libcudnn_graph.so.9")
    linked = linked_to(tmp_path, graph)
    variables = {
        "LD_PRELOAD": interposer(tmp_path, "DLSYM"),
        "LD_LIBRARY_PATH": doubles.driver(tmp_path / "lookup").parent,
        "FAULT": "refuses",
    }
    run = machine.trace(linked, "cudnnCreate", **variables)
    assert (run.causes, run.warnings) == (["foreign-interposer"], [])
    assert "no call got past it to the driver" in run.cause["summary"]
    paste_and_trace(machine, run.cause["fix"], linked, "cudnnCreate", **variables)


def test_a_hidden_driver_without_a_failed_call_is_a_warning(
    bare_machine, program, libcuda, tmp_path
):
    variables = {"LD_PRELOAD": interposer(tmp_path, "DLSYM"), "FAULT": "refuses"}
    run = bare_machine.trace(program, libcuda, "cuInit", **variables)
    assert (run.verdict, run.warnings) == ("unknown", ["foreign-interposer"])


@pytest.mark.parametrize(
    ("fault", "code", "summary"),
    [
        ("refuses", "foreign-interposer", "libvgpu.so intercepts cuInit, and made it fail"),
        ("unsupported", "foreign-interposer", "intercepts cuMemAlloc_v2, and made it fail"),
        ("limit", "out-of-memory", "libvgpu.so limits this job's GPU memory"),
        ("aborts", "foreign-interposer", "aborted the program"),
        ("crashes", "foreign-interposer", "crashed in libvgpu.so's cuInit"),
        ("next", "foreign-interposer", "could not find cuInit in the loaded libcuda.so.1"),
    ],
)
def test_a_preload_that_defines_cudas_functions(
    bare_machine, program, libcuda, tmp_path, fault, code, summary
):
    command = [program, libcuda, "cuInit", "cuMemAlloc_v2"]
    variables = {"LD_PRELOAD": interposer(tmp_path, "EXPORT"), "FAULT": fault}
    run = bare_machine.trace(*command, **variables)
    assert (run.causes, run.warnings) == ([code], [])
    assert summary in run.cause["summary"]
    if fault == "refuses":
        paste_and_trace(bare_machine, run.cause["fix"], *command, **variables)


def test_a_job_that_is_killed_in_its_first_call(bare_machine, program, libcuda, tmp_path):
    variables = {"LD_PRELOAD": interposer(tmp_path, "EXPORT"), "FAULT": "is-killed"}
    run = bare_machine.trace(program, libcuda, "cuInit", **variables)
    assert (run.verdict, run.warnings) == ("unknown", ["foreign-interposer"])


def test_a_failure_that_it_only_passes_on(bare_machine, program, libcuda, tmp_path):
    command = [program, libcuda, "cuInit", "cuMemAlloc_v2"]
    variables = {"LD_PRELOAD": interposer(tmp_path, "EXPORT")}
    assert bare_machine.trace(*command, **variables).report["findings"] == []
    run = bare_machine.trace(*command, **variables, DOUBLE_FAULTS="cuMemAlloc_v2=2")
    assert run.causes == ["out-of-memory"]
    assert "libvgpu" not in run.cause["summary"]


@pytest.mark.parametrize("how", ["DLSYM", "EXPORT"])
def test_a_crash_after_calls_that_returned_is_only_a_warning(
    bare_machine, program, libcuda, tmp_path, how
):
    preload = interposer(tmp_path, how)
    run = bare_machine.trace(program, libcuda, "cuInit", "crash", LD_PRELOAD=preload)
    assert (run.verdict, run.causes) == ("unknown", [])
    assert "foreign-interposer" in run.warnings


def test_a_preload_that_knows_nothing_of_cuda_is_not_named(
    bare_machine, program, libcuda, tmp_path
):
    preload = doubles.library(tmp_path / "liballocator.so")
    run = bare_machine.trace(program, libcuda, "crash", LD_PRELOAD=preload)
    assert "foreign-interposer" not in run.causes + run.warnings


def test_a_patch_that_breaks_the_function(bare_machine, libcuda, tmp_path):
    command = [linked_to(tmp_path, libcuda), "cuInit"]
    variables = {"LD_PRELOAD": interposer(tmp_path, "PATCH")}
    assert bare_machine.trace(*command, **variables).report["findings"] == []
    run = bare_machine.trace(*command, **variables, FAULT="crashes")
    (warning,) = [f for f in run.findings("warning") if f["code"] == "foreign-interposer"]
    assert run.verdict == "unknown"
    assert "may patch CUDA's functions in memory" in run.text
    paste_and_trace(bare_machine, warning["fix"], *command, **variables, FAULT="crashes")


def test_a_preload_of_the_whole_system(sandboxed_machine, program, libcuda, tmp_path):
    machine, etc = sandboxed_machine, tmp_path / "etc"
    other = doubles.library(tmp_path / "libother.so")
    etc.mkdir()
    (etc / "ld.so.preload").write_text(f"{other} {interposer(tmp_path, 'EXPORT')}\n")
    machine.sandbox += ["--bind", str(etc), "/etc"]
    run = machine.trace(program, libcuda, "cuInit", FAULT="refuses")
    assert run.causes == ["foreign-interposer"]
    assert run.evidence("loaded by") == ["/etc/ld.so.preload"]
    paste_and_trace(machine, run.cause["fix"], program, libcuda, "cuInit", FAULT="refuses")
    assert (etc / "ld.so.preload").read_text().split() == [str(other)]
