import pytest

from tests.standins.fixtures import *  # noqa: F403
from viewer.remote.fetch import delivery, staging
from viewer.remote.fetch.first_look import FirstLook


@pytest.fixture
def left_unopened(monkeypatch):
    """Reading a capture for the library is half the cost of making one, and most tests compare its bytes."""
    monkeypatch.setattr(delivery, "shelve", lambda *arguments, **options: None)
    monkeypatch.setattr(staging, "first_look", lambda *arguments: FirstLook())
