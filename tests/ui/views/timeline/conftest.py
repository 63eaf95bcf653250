import pytest

from tests.ui.views.timeline.driver import Driver
from viewer.demo import Scenario, generate
from viewer.ui.views.timeline.view import TimelineView


@pytest.fixture(scope="session")
def served_path(tmp_path_factory):
    """A simulated vLLM server with stacks: two requests of one prefill and four decode steps."""
    folder = tmp_path_factory.mktemp("served")
    generate(folder, Scenario(layers=2, steps=4))
    return folder


@pytest.fixture
def drive(show, settle):
    def drive(document):
        view = show(TimelineView(document), 1280, 600)
        return Driver(view.pane, settle, view)

    return drive


@pytest.fixture
def served(drive, open_document, served_path):
    return drive(open_document(served_path))
