"""The IPython extension: `%load_ext cudawhy`."""

from __future__ import annotations

import re
import sys
import time
from typing import Any

from . import _errors, _exceptions
from ._events import size_of_events
from ._programs import Error
from ._reporting import report, report_since
from ._results import Finding, Report
from ._watching import watch


def _is_worth_showing(finding: Finding, names_cuda: bool) -> bool:
    """The report has judged the error, and a warning is what it could not tie to it."""
    # That finding would only repeat the traceback above it.
    if finding.code == "unexplained-error":
        return False
    return finding.severity == "cause" or (names_cuda and finding.severity == "warning")


class _Extension:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._explained: set[tuple[str, ...]] = set()
        self._has_just_failed = False
        self.pre_run_cell()

    def pre_run_cell(self, info: Any = None) -> None:
        _exceptions.begin_cell()
        self._start = time.time_ns() // 1000
        self._size_at_start = size_of_events()

    def post_run_cell(self, result: Any) -> None:
        error = getattr(result, "error_in_exec", None)
        self._has_just_failed = error is not None
        try:
            _exceptions.end_cell(error)
            if error is not None and not _errors.is_programming_error(error):
                self._explain(error)
        # Even the error's __str__ can raise, and IPython would then print our traceback.
        except Exception as problem:
            print(f"cudawhy: no report on this cell: {problem}", file=sys.stderr)

    def _explain(self, error: BaseException) -> None:
        # Read first, since names_cuda may start a process, which the shim records.
        has_new_events = size_of_events() != self._size_at_start
        fingerprint = _errors.fingerprint(error)
        # A repeated failure adds no event, only a count. So if there are no new events, report
        # only if the error mentions CUDA or has been explained before.
        names_cuda = _errors.names_cuda(error)
        is_cuda_error = names_cuda or fingerprint in self._explained
        if not is_cuda_error and not has_new_events:
            return
        found = report_since(self._start, failed=True)
        times = [
            finding.time or 0
            for finding in found.findings
            if _is_worth_showing(finding, names_cuda)
        ]
        if times and (is_cuda_error or max(times) >= self._start):
            self._explained.add(fingerprint)
            # Printed to a stream, so that the notebook never renders it as HTML.
            print(self._text_of(found), file=sys.stderr)

    def _text_of(self, found: Report) -> str:
        """Replaces the made-up file names of cells with their numbers, which IPython 8 knows."""
        text = found.text
        name_of = getattr(self._shell.compile, "format_code_name", lambda _: None)
        paths = {finding.python.path for finding in found.findings if finding.python}
        rows = [row for finding in found.findings for row in finding.evidence]
        paths |= {re.split(r":\d", row.text)[0] for row in rows if row.label == "loaded at"}
        for path in paths:
            if path and (name := name_of(path)):
                text = text.replace(f"{path}:", f"{' '.join(name)}, line ")
        return text

    def magic(self, line: str) -> None:
        """Shows cudawhy's report on this kernel. It takes no arguments."""
        if line.strip():
            print("cudawhy: %cudawhy takes no arguments", file=sys.stderr)
            return
        try:
            print(self._text_of(report(failed=self._has_just_failed)))
        except Error as error:
            print(f"cudawhy: {error}", file=sys.stderr)


_HOOKS = ["pre_run_cell", "post_run_cell"]
_loaded: dict[Any, _Extension] = {}


def load_ipython_extension(shell: Any) -> None:
    unload_ipython_extension(shell)
    try:
        watch()
    except Error as error:
        print(f"cudawhy: not recording: {error}", file=sys.stderr)
    extension = _loaded[shell] = _Extension(shell)
    for hook in _HOOKS:
        shell.events.register(hook, getattr(extension, hook))
    shell.register_magic_function(extension.magic, magic_name="cudawhy")


def unload_ipython_extension(shell: Any) -> None:
    """Recording continues, since libraries hold pointers into the shim."""
    extension = _loaded.pop(shell, None)
    if extension:
        _exceptions.forget_cells()
        for hook in _HOOKS:
            shell.events.unregister(hook, getattr(extension, hook))
        shell.magics_manager.magics["line"].pop("cudawhy", None)
