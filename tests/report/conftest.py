import pytest

from tests.report.browser import browser_tab
from tests.report.simulated import load, simulate
from viewer.report.html import write_report


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request):
    with browser_tab(request.param) as tab:
        yield tab


@pytest.fixture
def visit(tab):
    tab.problems.clear()
    yield tab.visit
    assert tab.problems == []


@pytest.fixture(scope="session")
def capture(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("eager"))


@pytest.fixture(scope="session")
def report(capture, tmp_path_factory):
    path = tmp_path_factory.mktemp("out") / "report.html"
    write_report(load(capture), path, label="eager")
    return path


@pytest.fixture
def chromium_only(tab):
    if tab.engine != "chromium":
        pytest.skip("Firefox cannot be told to pretend to have a touch screen, a printer or a dark desktop")
