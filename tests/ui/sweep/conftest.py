import pytest

from tests.standins.fixtures import *  # noqa: F403
from tests.ui.capture.person import Person


@pytest.fixture
def person(private_home, window, qtbot, settle, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(private_home))  # where an analysis without SSH keeps its log
    return Person(window, qtbot, settle)
