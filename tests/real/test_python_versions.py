"""The cases of test_python_frames.py, on each pinned CPython and the system's."""

import os
import sys
from pathlib import Path

import pins
import pytest

sys.path.append(str(Path(__file__).parents[1] / "scenarios/launch"))
from test_python_frames import Build, TestPlaces, project  # noqa: F401

SYSTEM = "/usr/bin/python3"


@pytest.fixture(params=[*pins.PYTHONS, SYSTEM])
def build(request, fetched):
    if request.param != SYSTEM:
        is_free_threaded = request.param.endswith("t")
        return Build(fetched(request.param) / "bin/python3", has_places=not is_free_threaded)
    if not os.path.exists(SYSTEM):
        pytest.skip(f"there is no {SYSTEM}")
    return Build(SYSTEM)
