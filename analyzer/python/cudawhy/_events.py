"""Finds this process's file of raw events, through the shim."""

import os
import sys


def events_path() -> str:
    """Empty if nothing is being recorded."""
    # watch() imports ctypes. Importing it here would record a load after the one that failed.
    if "ctypes" not in sys.modules:
        return ""
    import ctypes

    try:
        function = ctypes.CDLL(None).cudawhy_events_path
    except (AttributeError, OSError):
        return ""
    function.restype = ctypes.c_char_p
    return os.fsdecode(function() or b"")


def size_of_events() -> int:
    """Tells whether anything new has been recorded, without the cost of a report."""
    try:
        return os.path.getsize(events_path())
    except OSError:
        return 0
