"""What a rank is called, wherever it is shown."""

from collections.abc import Sequence

from viewer.analysis.profile import Profile
from viewer.support.i18n import _


def rank_labels(profiles: Sequence[Profile]) -> list[str]:
    """As discovery named them. Without that name, as in an anonymous report, a rank goes by what it holds."""
    return [profile.label or _plain_label(profile, place) for place, profile in enumerate(profiles, 1)]


def _plain_label(profile: Profile, place: int) -> str:
    number, device = profile.rank.number, profile.rank.info.device
    if number is None and device is not None:
        return _("Device {device}").format(device=device)
    return _("Rank {rank}").format(rank=f"#{place}" if number is None else number)
