import os
from pathlib import Path

import pytest
from hypothesis import settings

from edgewise.intervals import calibration

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real networks and reference values, which is kept outside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        if os.environ.get("CI") == "true":
            pytest.fail(f"The reference data are missing from {folder}.")
        pytest.skip("The reference data are not here.")
    return folder


@pytest.fixture
def few_subsets(monkeypatch):
    """As few subsets and thinnings as the largest networks get, for tests that repeat a call."""
    monkeypatch.setattr(calibration, "SUBSET_WORK", 0)
