"""Whatever place a finding cites, in either language, is a section of the report."""

import re

import pytest
from babel.messages.pofile import read_po

from viewer.report.references import SECTIONS, linked
from viewer.support.i18n import set_language
from viewer.support.resources import resource_path

CITES = re.compile(r"\bunder [A-Z][a-z]+|\b[Tt]he [A-Z][a-z]+( [a-z]+)? (view|tab|section|page)\b")


@pytest.fixture(scope="module")
def citing():
    with resource_path("locale", "zh_CN", "LC_MESSAGES", "ascend-viewer.po").open("rb") as file:
        messages = [each for each in read_po(file) if each.id and isinstance(each.id, str)]
    shared = ("viewer/analysis/", "viewer/present/", "viewer/releases/")
    found = [each for each in messages if any(place.startswith(shared) for place, _line in each.locations)]
    return [each for each in found if CITES.search(each.id)]


def test_every_citation_becomes_a_link(citing, monkeypatch):
    assert citing
    assert [each.id for each in citing if "<a " not in linked(each.id)] == []
    monkeypatch.setenv("ASCEND_VIEWER_LANG", "zh_CN")
    set_language()
    try:
        assert [each.string for each in citing if "<a " not in linked(each.string)] == []
    finally:
        monkeypatch.undo()
        set_language()


def test_every_target_is_a_section(report):
    page = report.read_text(encoding="utf-8")
    assert [section for section in SECTIONS.values() if f'<section id="{section}">' not in page] == []


def test_the_rest_stays_text():
    assert linked("<b> under Steps") == '&lt;b&gt; under <a class="link" href="#steps">Steps</a>'
