"""Reaches this process's raw events, through the shim."""

import os
import sys
from typing import Any


def _shim_function(name: str) -> Any:
    """None if no shim is loaded, or if it is too old to have that function."""
    # watch() imports ctypes. Importing it here would record a load after the one that failed.
    if "ctypes" not in sys.modules:
        return None
    import ctypes

    try:
        return ctypes.CDLL(None)[name]
    except (AttributeError, OSError):
        return None


def events_path() -> str:
    """Empty if nothing is being recorded."""
    if not (function := _shim_function("cudawhy_events_path")):
        return ""
    function.restype = sys.modules["ctypes"].c_char_p
    return os.fsdecode(function() or b"")


def size_of_events() -> int:
    """Tells whether anything new has been recorded, without the cost of a report."""
    try:
        return os.path.getsize(events_path())
    except OSError:
        return 0


def set_exception(traceback: str) -> None:
    """Replaces the exception that is kept with the events. An empty text removes it."""
    if function := _shim_function("cudawhy_set_exception"):
        text = traceback.encode(errors="backslashreplace")
        function(text, sys.modules["ctypes"].c_size_t(len(text)))
