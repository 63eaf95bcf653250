"""From a row of a table to its place on the timeline."""

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE
from viewer.support.i18n import _
from viewer.ui.views.document import Document
from viewer.ui.widgets.controls import Button


def reveal_slice(document: Document, profile: Profile, index: int) -> None:
    """Slice indexes belong to one rank, so a row left from another rank's table leads nowhere."""
    if index != NONE and profile is document.profile:
        document.reveal(profile.rank.slices.span_of(int(index)), int(index))


def timeline_button() -> Button:
    return Button(_("Show on timeline"), role="link", icon_name="timeline")
