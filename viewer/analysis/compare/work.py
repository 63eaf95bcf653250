"""How much a step does. Two steps' times can be judged only where that is the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from viewer.analysis.compare.output import Speculation, output_tokens, speculation_of
from viewer.analysis.profile import Profile
from viewer.analysis.steps.statistics import measured
from viewer.model.arrays import Floats
from viewer.model.causes import StepKind

# Steps whose token counts differ by more than this do different work, and are compared per token.
SAME_SIZE = 0.10
_MOSTLY_KNOWN = 0.9


@dataclass(frozen=True)
class Work:
    """Means over the steps of one kind; None unless nearly every step's count is known."""

    tokens: float | None  # read by prefill, or given out by decode
    verified: float | None  # the same, with drafted tokens whether or not they were kept
    requests: float | None
    speculation: Speculation | None

    @property
    def acceptance_unknown(self) -> bool:
        return bool(self.speculation and not self.speculation.counted)


def work_of(profiles: Sequence[Profile], kind: StepKind) -> Work:
    steps = [measured(profile.steps.having(kind=kind)) for profile in profiles]
    speculating = [each for each in map(speculation_of, profiles) if each] if kind is StepKind.DECODE else []
    speculation = Speculation(
        _mean([each.verified for each in speculating]),
        _mean([each.kept for each in speculating]),
        all(each.counted for each in speculating),
    )
    return Work(
        _mean([_known_mean(output_tokens(*pair)) for pair in zip(profiles, steps, strict=True)]),
        _mean([_known_mean(each["tokens"].astype(float)) for each in steps]),
        _mean([_known_mean(each["requests"].astype(float)) for each in steps]),
        speculation if speculating else None,
    )


def same_work(before: Work, after: Work) -> bool:
    first, second = before.speculation, after.speculation
    if first is None and second is None:
        return not sizes_differ(before.tokens, after.tokens)
    if before.tokens and after.tokens:
        return not sizes_differ(before.tokens, after.tokens, 0.01)
    if first is None or second is None:
        return False
    pairs = (before.verified, after.verified), (first.verified, second.verified), (first.kept, second.kept)
    return not any(sizes_differ(*pair) for pair in pairs)


def sizes_differ(before: float | None, after: float | None, share: float = SAME_SIZE) -> bool:
    return bool(before and after and abs(after - before) > share * min(before, after))


def _known_mean(counts: Floats) -> float | None:
    return float(counts[counts > 0].mean()) if len(counts) and np.mean(counts > 0) >= _MOSTLY_KNOWN else None


def _mean(values: Sequence[float | None]) -> float | None:
    return fmean(value or 0 for value in values) if values and all(values) else None
