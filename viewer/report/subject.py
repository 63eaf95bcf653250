"""What a report is about, anonymised if that was asked for. HTML and Markdown share it."""

from collections.abc import Sequence
from dataclasses import dataclass

from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.present.overview import Scope
from viewer.present.sheet import Sheet
from viewer.present.summary import collect_warnings
from viewer.present.tables import fill
from viewer.report.anonymous import Anonymiser
from viewer.support.notice import Notice


@dataclass(frozen=True)
class Subject:
    scope: Scope
    warnings: list[str]
    markers: Sheet
    removed: list[str]  # empty unless it is anonymous


def subject_of(
    profiles: Sequence[Profile], span: Span | None, first: int, notices: Sequence[Notice], anonymous: bool
) -> Subject:
    markers, removed = fill("markers", [profiles[first]], span), []
    if anonymous:
        anonymiser = Anonymiser(profiles)
        profiles, notices = [*map(anonymiser.profile, profiles)], anonymiser.notices(notices)
        markers = anonymiser.markers(markers)
        removed = anonymiser.removals.listed()
    warnings = [*collect_warnings(profiles, notices), *filter(None, [markers.missing])]
    return Subject(Scope(profiles, span, first), warnings, markers, removed)
