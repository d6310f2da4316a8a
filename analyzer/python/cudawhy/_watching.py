"""Loads the shim into this process."""

import os
import threading

from ._exceptions import pass_on_at_exit
from ._programs import SHIM, Error, path_of

_lock = threading.Lock()
# The shim stays mapped even if it failed to start, so being mapped does not prove it records.
_has_failed = False


def _is_mapped() -> bool:
    with open("/proc/self/maps", "rb") as maps:
        paths = (line.rstrip(b"\n").removesuffix(b" (deleted)") for line in maps)
        return any(path.endswith(b"/" + SHIM.encode()) for path in paths)


def watch() -> None:
    """Starts to record this process's loads and CUDA calls, unless they are recorded already.

    Call it before importing a framework. Raises Error if recording cannot start.
    """
    global _has_failed
    # Some builds of Python lack ctypes, and only this function needs it.
    import ctypes

    with _lock:
        pass_on_at_exit()
        try:
            if _is_mapped() and not _has_failed:
                return
            shim = ctypes.CDLL(path_of(SHIM), mode=os.RTLD_GLOBAL | os.RTLD_NOW)
        except OSError as error:
            raise Error(f"cannot load {SHIM}: {error}") from error
        _has_failed = shim.cudawhy_watch() != 0
        if _has_failed:
            raise Error(
                "no directory for events is writable; "
                "restart with XDG_STATE_HOME, or CUDAWHY_DIR if you use it, set to a writable one"
            )
