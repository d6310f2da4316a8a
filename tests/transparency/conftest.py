import pins
import pytest
from platforms import PLATFORM


@pytest.fixture(autouse=True)
def _platform_is_fetched():
    if not all(map(pins.is_fetched, PLATFORM.pinned_sets)):
        pytest.skip(f"{PLATFORM.name} takes micromamba, mamba or conda, and `make test-real`")
