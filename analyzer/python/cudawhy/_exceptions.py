"""Passes an exception to the shim, so that a report does not depend on its being printed.

Only text is kept here. An exception would keep its frames alive, and the GPU memory that they hold.
"""

from __future__ import annotations

import atexit
import contextlib
import sys
import traceback
from collections.abc import Iterator

from ._events import set_exception

# That of a notebook's latest cell, and empty if it succeeded. None outside the extension.
_last_cells_traceback: str | None = None
# What the shim has between reports.
_standing_traceback = ""


def _traceback_of(error: BaseException | None) -> str:
    """Includes what `raise ... from None` hides, which is often the cause."""
    if error is None:
        return ""
    try:
        whole = traceback.TracebackException.from_exception(error)
        link: traceback.TracebackException | None = whole
        while link is not None:
            link.__suppress_context__ = False
            link = link.__cause__ or link.__context__
        return "".join(whole.format())
    # An exception's attributes are the program's own code, and can raise anything.
    except Exception:
        return ""


def _keep(text: str) -> None:
    global _standing_traceback
    if text or _standing_traceback:
        set_exception(text)
    _standing_traceback = text


def begin_cell() -> None:
    """If this cell crashes the kernel, an earlier cell's exception is not the reason."""
    _keep("")


def end_cell(error: BaseException | None) -> None:
    global _last_cells_traceback
    _last_cells_traceback = _traceback_of(error)
    _keep(_last_cells_traceback)


def forget_cells() -> None:
    global _last_cells_traceback
    _last_cells_traceback = None
    _keep("")


def _latest_traceback() -> str:
    if (handled := sys.exc_info()[1]) is not None:
        return _traceback_of(handled)
    # sys.last_value outlasts cells that succeed.
    if _last_cells_traceback is not None:
        return _last_cells_traceback
    return _traceback_of(getattr(sys, "last_value", None))


@contextlib.contextmanager
def latest_passed_on() -> Iterator[None]:
    """Only for one report, since the program may recover and later fail in another way."""
    set_exception(_latest_traceback())
    try:
        yield
    finally:
        set_exception(_standing_traceback)


def _has_ended_the_program(error: BaseException) -> bool:
    """Prompts, debuggers and pytest also set sys.last_value, for exceptions that they survive."""
    if error.__traceback__ is None or hasattr(sys, "ps1"):
        return False
    outermost = error.__traceback__.tb_frame
    return outermost.f_back is None and outermost.f_globals.get("__name__") in ("__main__", "runpy")


def _pass_on_if_uncaught() -> None:
    error = getattr(sys, "last_value", None)
    if isinstance(error, BaseException) and _has_ended_the_program(error):
        _keep(_traceback_of(error))


def pass_on_at_exit() -> None:
    """Python sets sys.last_value before it calls the excepthook, so the program can use any."""
    atexit.unregister(_pass_on_if_uncaught)
    atexit.register(_pass_on_if_uncaught)
