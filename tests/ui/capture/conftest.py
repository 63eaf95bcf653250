import pytest

from tests.standins.fixtures import *  # noqa: F403
from tests.ui.capture.person import Person


@pytest.fixture
def person(private_home, window, qtbot, settle):
    return Person(window, qtbot, settle)
