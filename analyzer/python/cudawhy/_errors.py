"""Classifies an exception. This decides only whether to ask for a report, never what it says."""

from __future__ import annotations

import functools
import re
import subprocess
import traceback

from ._programs import output_of

# Only these exact types: a framework's own subclass may mean anything.
_UNRELATED_TYPES = {
    *(NameError, UnboundLocalError, TypeError, KeyError),
    *(SyntaxError, IndentationError, TabError, OverflowError, RecursionError),
    *(FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError, PermissionError),
    *(ModuleNotFoundError, KeyboardInterrupt),
}
# Their messages say nothing, but their lines may: `assert gpu`, `gpus[0]`, `rank % gpus`.
_TYPES_TOLD_BY_THEIR_LINE = (AssertionError, IndexError, ZeroDivisionError, StopIteration)


@functools.cache
def _cuda_pattern() -> re.Pattern[str]:
    """Matches "GPU", and the name of any library in the program's table."""
    lines = (line.split("\x1f") for line in output_of("--dump-options").splitlines())
    names = "|".join(re.escape(fields[1]) for fields in lines if fields[0] == "library")
    return re.compile(rf"({names})(?!why)|(?<![a-z])gpus?\b", re.IGNORECASE)


def _last_line(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__, limit=-1)
    return (frames[-1].line or "") if frames else ""


def is_programming_error(error: BaseException) -> bool:
    """Whether its type shows a programming error or an interruption, whatever its message."""
    if type(error) is AttributeError:
        return "undefined symbol" not in str(error)
    return type(error) in _UNRELATED_TYPES


def _text_of(error: BaseException) -> str:
    # A command's arguments say what was asked for, not what went wrong.
    if isinstance(error, (subprocess.CalledProcessError, subprocess.TimeoutExpired)):
        return f"{error.stderr or error.output!r}"
    return f"{type(error).__name__} {error}"


def names_cuda(error: BaseException) -> bool:
    """Whether the error, or one that it was raised from, mentions CUDA or a GPU."""
    chain: list[BaseException] = []
    current: BaseException | None = error
    while current is not None and not any(current is earlier for earlier in chain):
        chain.append(current)
        current = current.__cause__ or current.__context__
    words = [_text_of(current) for current in chain]
    words += [
        _last_line(current) for current in chain if isinstance(current, _TYPES_TOLD_BY_THEIR_LINE)
    ]
    return any(map(_cuda_pattern().search, words))


def fingerprint(error: BaseException) -> tuple[str, ...]:
    """Equal for repeats of an error, even if the addresses and sizes in its message differ."""
    return type(error).__name__, re.sub(r"0x\w+|\d+", "", str(error)), _last_line(error)
