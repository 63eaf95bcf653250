"""Fixtures for every test."""

import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["ASCEND_VIEWER_LANG"] = "en"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("ASCEND_VIEWER_SHARED") or Path(__file__).resolve().parents[2] / "shared")


def pytest_collection_finish():
    """Every full collection of garbage would otherwise walk all tests, and all that they import."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    """The folder of real captures and references, which is not part of the project."""
    if not (SHARED / "captures").is_dir():
        pytest.skip(f"needs the real captures in {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def captures(shared):
    return shared / "captures"


@pytest.fixture(scope="session", autouse=True)
def _session_folders(tmp_path_factory):
    """Keep fixtures of any scope out of the user's own cache and settings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("ASCEND_VIEWER_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True)
def _own_data_folder(_session_folders, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_DATA_DIR", str(tmp_path_factory.mktemp("data")))
