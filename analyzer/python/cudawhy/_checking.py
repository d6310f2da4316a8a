"""Checks whether GPU work will run in this environment."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable

from ._programs import Error, json_of
from ._results import Check, check_from

# Bad input and other errors have the same exit status, so the start of the message tells which.
_BAD_INPUT_PREFIXES = ("'", "--require", "--timeout")


def _terms_of(require: str | Iterable[str] | None) -> list[str]:
    if require is None:
        return []
    terms = list(require) if isinstance(require, Iterable) else [require]
    if not all(isinstance(term, str) for term in terms):
        raise TypeError(f"require takes a string or several, as in 'cuda>=12', not {require!r}")
    return [require] if isinstance(require, str) else terms


def check(
    require: str | Iterable[str] | None = None, no_gpu: bool = False, timeout: float | None = None
) -> Check:
    """Tests the GPU in other processes, so that CUDA is not started in this one.

    `require` has the terms of `cudawhy check --require`, as in "torch,vram>=4G". Name your own
    framework there: if none is named, every installed one is tested and must work.
    `timeout` is the limit for each step, in seconds. Raises ValueError on bad input.
    """
    arguments = [f"--require={term}" for term in _terms_of(require)]
    arguments += ["--no-gpu"] if no_gpu else []
    arguments += [] if timeout is None else [f"--timeout={timeout}"]
    env = dict(os.environ)
    if sys.executable and not getattr(sys, "frozen", False):
        arguments.append(f"--python={sys.executable}")
    else:
        # A frozen application's executable is no interpreter: running it would start the
        # application again. Nor does an active environment belong to it.
        env.pop("VIRTUAL_ENV", None)
        env.pop("CONDA_PREFIX", None)
    try:
        return check_from(json_of("check", *arguments, env=env), no_gpu)
    except Error as error:
        if str(error).startswith(_BAD_INPUT_PREFIXES):
            raise ValueError(str(error).removesuffix("; see `cudawhy check --help`")) from None
        raise
