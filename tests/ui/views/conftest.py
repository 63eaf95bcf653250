"""Fixtures for the operator, gap, step, rank and memory views."""

import pytest

from tests.analysis.simulated import small
from viewer.demo import generate


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """A simulated server that collects garbage in its first three steps."""
    scenario = small(plant={"gc": 20}, plant_steps=3)
    return generate(tmp_path_factory.mktemp("served"), scenario)


@pytest.fixture
def open_view(open_document, show):
    """A view at the size that a 1280x720 window gives it. Its `revealed` lists the jumps to the timeline."""

    def open_view(view_class, path):
        document = open_document(path)
        view = view_class(document)
        view.revealed = revealed = []
        document.reveal_requested.connect(lambda span, index: revealed.append((span, index)))
        return show(view, 1280, 610)

    return open_view
