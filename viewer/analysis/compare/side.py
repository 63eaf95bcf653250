"""One side of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass

from viewer.analysis.profile import Profile
from viewer.model.causes import StepKind
from viewer.model.record import CaptureRecord
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.notice import Notice


@dataclass(frozen=True)
class Side:
    label: str
    captures: Sequence[Sequence[Profile]]  # repeats of one set-up, each with all its ranks
    results: Sequence[CaptureRecord] = ()  # benchmark results that the user attached
    notices: Sequence[Notice] = ()
    rank: int | None = None  # the number of the rank to compare; by default the first that served a request

    @property
    def profiles(self) -> list[Profile]:
        """The compared rank of each capture."""
        return [self._compared(ranks) for ranks in self.captures]

    @property
    def profile(self) -> Profile:
        """The one that stands for the side where repeats cannot be merged."""
        return self._compared(self.captures[0])

    @property
    def records(self) -> list[CaptureRecord]:
        return [profile.record for profile in self.profiles if profile.record]

    @property
    def simulated(self) -> bool:
        return any(profile.simulated for profile in self.profiles)

    def _compared(self, ranks: Sequence[Profile]) -> Profile:
        if self.rank is None:
            return next(filter(serves_requests, ranks), ranks[0])
        return ranks[index_of_rank(ranks, self.rank, self.label)]


def serves_requests(profile: Profile) -> bool:
    """False for a data-parallel rank that ran nothing but dummy batches."""
    return not len(profile.steps) or bool((profile.steps["kind"] != StepKind.DUMMY).any())


def index_of_rank(profiles: Sequence[Profile], rank: int | None, label: str) -> int:
    """Where the rank of that number is among a capture's profiles; without a number, the first."""
    return index_of_number([profile.rank.number or 0 for profile in profiles], rank, label)


def index_of_number(numbers: list[int], rank: int | None, label: str) -> int:
    if rank is None or rank in numbers:
        return 0 if rank is None else numbers.index(rank)
    raise ViewerError(
        label,
        _("The capture has no rank {rank}.").format(rank=rank),
        _("Choose one of these ranks: {ranks}.").format(ranks=", ".join(map(str, numbers))),
    )
