"""Going to a viewpoint, and writing the present one as a command that leads there."""

from decimal import Decimal
from pathlib import Path

from viewer.model.arrays import NONE, Span
from viewer.present.places import Offsets, Viewpoint, range_from, rank_names, span_of_step
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.units import MS
from viewer.ui.views.document import Document


def go_to(document: Document, viewpoint: Viewpoint) -> None:
    """Within the rank that the document has loaded. Raises ViewerError if it has no such place."""
    profile = document.profile
    assert profile is not None
    step = None if viewpoint.step is None else span_of_step(profile, viewpoint.step)
    span = viewpoint.range and range_from(profile, *viewpoint.range)
    zoom = viewpoint.zoom and range_from(profile, *viewpoint.zoom)
    index = NONE if viewpoint.slice is None else viewpoint.slice
    if index >= len(profile.rank.slices):
        cause = _("The rank has no such slice.")
        raise ViewerError(f"--slice {index}", cause, _("Check that this is the capture that was meant."))
    if viewpoint.view != "timeline":
        document.set_range(step or span)
        return
    document.set_range(span)
    document.wanted_zoom = zoom
    if target := (step or span) if index == NONE else profile.rank.slices.span_of(index):
        document.reveal(target, index)


def present_viewpoint(document: Document, view: str, run: str | None) -> Viewpoint:
    profile, sources = document.profile, document.capture.sources
    assert profile is not None
    extent = profile.rank.slices.extent or Span(0, 0)

    def offsets(span: Span | None) -> Offsets | None:
        start, end = (min(max(time - extent.start, 0), extent.length) for time in span or (0, 0))
        return (start, end) if start < end else None

    names = rank_names([(source.number, source.label) for source in sources])
    rank = names[document.rank_index] if len(sources) > 1 else None
    span = offsets(document.range)
    if view != "timeline":
        return Viewpoint(view, run, rank, range=span)
    step = None if span or document.selected_step == NONE else document.selected_step + 1
    index = None if document.selected == NONE else document.selected
    # A selection alone would be zoomed to, so the zoom is given with it even when all is in view.
    zoom = offsets(document.zoom or (extent if span or step or index is not None else None))
    return Viewpoint(view, run, rank, step, span, zoom, index)


def open_command(path: Path | None, viewpoint: Viewpoint) -> list[str]:
    """Without a path, it opens the demo."""
    flags = {
        "--run": viewpoint.run,
        "--rank": viewpoint.rank,
        "--view": viewpoint.view,
        "--step": viewpoint.step,
        "--range": _milliseconds(viewpoint.range),
        "--zoom": _milliseconds(viewpoint.zoom),
        "--slice": viewpoint.slice,
    }
    target = "--demo" if path is None else str(path)
    if target.endswith("\\") and path and not path.name:  # a root, whose backslash would escape a quote
        target += "."
    given = [word for flag, value in flags.items() if value is not None for word in (flag, str(value))]
    return ["ascend-viewer", "open", target, *given]


def _milliseconds(offsets: Offsets | None) -> str | None:
    return offsets and ":".join(f"{Decimal(ns) / MS:f}" for ns in offsets)
