import pytest
from harness import Machine


@pytest.fixture(autouse=True)
def _ignore_stalls(monkeypatch):
    """No scenario pauses on purpose. One that needs a delay writes it into the trace."""
    monkeypatch.setattr(Machine, "ignores_stalls", True)
