"""Reports on this process."""

import contextlib
import os
import tempfile

from ._events import events_path
from ._exceptions import latest_passed_on
from ._programs import Error, json_of, output_of
from ._results import Report, report_from


def report(failed: bool = False) -> Report:
    """Diagnoses this process and its children, as they are now.

    Pass `failed` from an exception handler: some failures count only if the program did not
    recover. The exception that is being handled, or else the last uncaught one, is then taken as
    the program's error. Without `watch()` or `cudawhy run`, only the mapped libraries can be
    checked.
    """
    return report_since(0, failed)


def report_since(start: int, failed: bool) -> Report:
    """Leaves out the children that had ended by `start`, in microseconds since the epoch."""
    env = dict(os.environ, CUDAWHY_SINCE=str(start))
    # `attach` cannot get this from /proc, which shows only the initial environment, and not
    # even that after the process changes its title.
    if events := events_path():
        env["CUDAWHY_DIR"] = os.path.dirname(events)
    try:
        with tempfile.TemporaryDirectory(prefix="cudawhy-") as directory:
            trace = os.path.join(directory, "trace.jsonl")
            options = ["-o", trace, *["--failed"] * bool(failed)]
            with latest_passed_on() if failed else contextlib.nullcontext():
                data = json_of("attach", *options, str(os.getpid()), env=env)
            return report_from(data, output_of("report", trace))
    except OSError as error:
        raise Error(f"cannot write a temporary trace: {error}") from error
