"""The views of a capture. They are imported with the first capture, and built when first shown."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from viewer.support.i18n import N_
from viewer.ui.views.document import Document
from viewer.ui.views.view import View


@dataclass(frozen=True)
class ViewEntry:
    title: str
    class_name: str  # in `viewer.ui.views.<key>.view`
    applies: Callable[[Document], bool] = lambda document: True


def _has_ranks(document: Document) -> bool:
    """A lone rank has its collectives to show."""
    transfers = document.profile.rank.transfers if document.profile else None
    return len(document.capture.sources) > 1 or (transfers is not None and len(transfers) > 0)


def _has_kernels(document: Document) -> bool:
    return document.profile is not None and not document.profile.rank.kernels.empty


def _has_memory(document: Document) -> bool:
    from viewer.analysis.memory import why_no_memory

    return document.profile is not None and why_no_memory(document.profile) is None


VIEWS = {
    "overview": ViewEntry(N_("Overview"), "OverviewView"),
    "timeline": ViewEntry(N_("Timeline"), "TimelineView"),
    "operators": ViewEntry(N_("Operators"), "OperatorsView"),
    "gaps": ViewEntry(N_("Idle gaps"), "GapsView"),
    "steps": ViewEntry(N_("Steps"), "StepsView"),
    "ranks": ViewEntry(N_("Ranks"), "RanksView", _has_ranks),
    "memory": ViewEntry(N_("Memory"), "MemoryView", _has_memory),
    "parts": ViewEntry(N_("Model"), "PartsView", _has_kernels),
    "what_if": ViewEntry(N_("What if"), "WhatIfView"),
    "tables": ViewEntry(N_("Tables"), "TablesView"),
}


def view_class(key: str) -> type[View]:
    found: type[View] = getattr(import_module(f"viewer.ui.views.{key}.view"), VIEWS[key].class_name)
    return found
