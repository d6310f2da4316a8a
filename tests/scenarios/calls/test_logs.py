"""The error text and the late errors that a program reads from a library, here a test double."""

import re
import sys

import doubles
import pytest
from harness import SHIM

HELPERS = """
log = ctypes.create_string_buffer(1 << 20)
def compile(status, text):
    library.nvrtcCompileProgram(status), library.nvrtcGetProgramLog(text, log)
"""
ALL_THREE = """
library.nvrtcCompileProgram(6), library['__nvJitLinkAddData_12_4'](4), library.ncclGroupEnd(2)
library.nvrtcGetProgramLog(b'k.cu(1): error: first', log)
library['__nvJitLinkGetErrorLog_12_4'](b'second\\n', log)
library.ncclGetLastError(b'third'), library.ncclGetLastError(None)
"""


@pytest.fixture
def command(tmp_path):
    path = doubles.library(tmp_path / "libnvrtc.so.12", "doubles/logs.c")
    start = f"import ctypes\nlibrary = ctypes.CDLL('{path}')\n{HELPERS}"
    return lambda code: [sys.executable, "-ISc", f"{start}{code}\nraise SystemExit(1)"]


@pytest.fixture
def raw_texts(machine, command):
    """The text of each message as the shim wrote it. A trace keeps only a part of that."""

    def raw_texts(code, **variables):
        directory = machine.folder / "events"
        run = machine.run(*command(code), LD_PRELOAD=SHIM, CUDAWHY_DIR=directory, **variables)
        assert (run.returncode, run.stderr) == (1, "")
        (file,) = directory.glob("*.events")
        events = file.read_text()
        assert "\x1ecall" in events
        return re.findall(
            r"\0attempt#\d+(?:\0text=([^\0]*))?\0\n",
            "".join(record for record in events.split("\x1e") if record.startswith("message")),
        )

    return raw_texts


def messages(run):
    return {call["function"]: call["message"] for call in run.report["calls"] if "message" in call}


def test_each_text_goes_to_the_failure_of_its_own_library(machine, command):
    assert messages(machine.trace(*command(ALL_THREE))) == {
        "nvrtcCompileProgram": "k.cu(1): error: first",
        "__nvJitLinkAddData_12_4": "second",
        "ncclGroupEnd": "third",
    }


@pytest.mark.parametrize(("opt_out", "count"), [(None, 3), (1, 0)])
def test_the_opt_out_keeps_them_out_of_the_raw_events_too(raw_texts, opt_out, count):
    assert len(raw_texts(ALL_THREE, CUDAWHY_NO_OUTPUT=opt_out)) == count


@pytest.mark.parametrize(
    ("log", "kept"),
    [
        (
            r"""b'k(2): warning #177-D: no "error here"\n  int secret;\n  ^\n\n' * 5000"""
            r""" + b'k(9): error: bad\n  secret(); // error: secret\n   ^\nptxas fatal   : end'""",
            "k(9): error: bad\nptxas fatal   : end",
        ),
        (r"b'k(1): error: bad\nsecret error: unindented\n  ~~^\n'", "k(1): error: bad"),
        (r"b'\x1b[1merror.cu(1): \x1b[31merror\x1b[0m: b\x07ad\x1b['", "error.cu(1): error: bad"),
        (r"b'error: ' + b'x' * 100000 + b'\nerror: next'", f"error: {'x' * 505}\nerror: next"),
        (r"b'error: 12345678\n' * 5000", "\n".join(["error: 12345678"] * 96)),
        (r"b'k(2): warning: unused\n  int secret;\n      ^\n'", None),
    ],
    ids=["after-warnings", "old-style-source", "colours", "long-line", "many-lines", "no-error"],
)
def test_only_the_error_lines_of_a_log_are_kept(raw_texts, log, kept):
    assert raw_texts(f"compile(6, {log})") == ([kept] if kept else [])


@pytest.mark.parametrize(("count", "kept"), [(3, "error: 2"), (500, None)])
def test_a_repeated_failure_has_its_last_log_or_none(machine, command, count, kept):
    code = f"for n in range({count}): compile(6, b'error: %d' % n), compile(0, b'all is well')"
    run = machine.trace(*command(code))
    assert messages(run).get("nvrtcCompileProgram") == kept
    assert len(run.events("message")) <= 66


@pytest.mark.parametrize(("asks_for_size", "kept"), [(True, ["ERROR 7"]), (False, [])])
def test_a_log_without_a_nul_is_not_read_past_its_size(raw_texts, asks_for_size, kept):
    code = (
        "text, log.value = b'ERROR 7', b'other bytes of the heap'\n"
        "library['__nvJitLinkAddData_12_4'](4)\n"
        f"if {asks_for_size}:\n"
        "    library['__nvJitLinkGetErrorLogSize_12_0'](text, ctypes.byref(ctypes.c_size_t()))\n"
        "library['__nvJitLinkGetErrorLog_12_0'](text, log)"
    )
    assert raw_texts(code) == kept


def test_an_asynchronous_nccl_error_is_a_failure(machine, command):
    code = "for status in 0, 0, 6, 6: library.ncclCommGetAsyncError(status, log)\n"
    run = machine.trace(*command(code + "library.ncclGetLastError(b'remote process exited')"))
    assert run.failures == {("ncclCommGetAsyncError", 6): 2}
    assert messages(run) == {"ncclCommGetAsyncError": "remote process exited"}


def test_the_last_error_is_recorded_unless_its_own_call_was(machine, command):
    code = "library.cudaMalloc(2)\nfor status in 2, 0, 209, 0: library.cudaGetLastError(status)"
    run = machine.trace(*command(code))
    assert run.failures == {("cudaMalloc", 2): 1, ("cudaGetLastError", 209): 1}
    assert run.events("success") == []
