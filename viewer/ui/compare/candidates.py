"""The captures that the comparison dialog offers, and the pair that it starts with."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from viewer.api import Capture
from viewer.demo import GRAPH_DEMO, demo_capture
from viewer.store.library import LibraryEntry, library_entries
from viewer.support.errors import ViewerError
from viewer.ui.capture.dates import newest_first
from viewer.ui.compare.request import Candidate

_MOST_FROM_LIBRARY = 20


@dataclass(frozen=True)
class Offer:
    candidates: list[Candidate]
    pair: list[Candidate]  # before and after, as far as they can be guessed


def offer_for(open_captures: list[Capture]) -> Offer:
    """The open captures, then the library's, since the capture from before a change is often closed."""
    shelved = {
        Path(entry.path): Candidate(entry.label, Path(entry.path))
        for entry in _library()[:_MOST_FROM_LIBRARY]
    }
    opened = []
    for capture in open_captures:
        path = capture.path.resolve()
        opened.append(Candidate(shelved[path].label if path in shelved else capture.label, capture))
        if path in shelved:
            shelved[path] = opened[-1]
    twins = []
    if any(capture.record and capture.record.simulated for capture in open_captures):
        twins.append(Candidate(GRAPH_DEMO.label, partial(demo_capture, scenario=GRAPH_DEMO)))
    history = [*reversed(shelved.values())]
    candidates = list(dict.fromkeys([*opened, *twins, *shelved.values()]))
    return Offer(candidates, _likely_pair(opened, history) or [*opened, *twins])


def _likely_pair(opened: list[Candidate], history: list[Candidate]) -> list[Candidate]:
    """`opened` is in the order of the tabs, and `history` in that of capturing."""
    pair = opened[-2:] or history[-2:]
    if not set(pair) <= set(history):
        return pair if len(pair) == 2 else []
    if len(pair) == 1:
        first = max(history.index(pair[0]) - 1, 0)
        return history[first : first + 2]
    return sorted(pair, key=history.index)


def _library() -> list[LibraryEntry]:
    with suppress(ViewerError):  # the start page tells of a damaged library
        return newest_first(library_entries())
    return []
