import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("YOLOPREP_TEST_EXAMPLES", "20")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
# Hypothesis also draws the literals of imported modules, which depend on the order of the tests.
providers._get_local_constants = providers.Constants
pytest.register_assert_rewrite("running", "painted")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("YOLOPREP_DEBUG", "1")


@pytest.fixture(scope="session")
def sample():
    return ROOT / "sample_data"


@pytest.fixture(scope="session")
def real():
    """Public datasets, which are not part of the repository."""
    folder = Path(os.environ.get("YOLOPREP_TEST_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip("YOLOPREP_TEST_DATA names no folder of real datasets")
    return folder
