"""Finds and runs the C programs."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

SHIM = "libcudawhy.so"
_PACKAGE = Path(__file__).resolve().parent


class Error(RuntimeError):
    """cudawhy itself could not do what was asked. A failure of CUDA is never raised."""

    __module__ = "cudawhy"


def path_of(name: str) -> str:
    own = _PACKAGE / "bin" / name
    if own.exists():
        return str(own)
    # An editable install leaves the package in the checkout.
    if _PACKAGE.parts[-3:-1] != ("analyzer", "python"):
        raise Error(f"{own} is missing; reinstall cudawhy")
    built = _PACKAGE.parents[2] / "build" / name
    if not built.exists():
        raise Error(f"{built} is missing; run make")
    return str(built)


def output_of(*arguments: str, env: Mapping[str, str] | None = None) -> str:
    """What a subcommand prints. Raises Error, with cudawhy's reason, if it made no report."""
    program = path_of("cudawhy")
    try:
        run = subprocess.run(
            [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, env=env
        )
    except OSError as error:
        raise Error(f"cannot run {program}: {error.strerror}") from error
    # If the application ignores SIGCHLD, every status reads as 0, so the output is checked too.
    if run.returncode in (0, 1) and run.stdout:
        return run.stdout.decode(errors="replace")
    reason = os.fsdecode(run.stderr).strip().removeprefix("cudawhy: ")
    raise Error(reason or f"`cudawhy {arguments[0]}` ended with status {run.returncode}")


def json_of(subcommand: str, *arguments: str, env: Mapping[str, str] | None = None) -> Any:
    return json.loads(output_of(subcommand, "--format=json", *arguments, env=env))
