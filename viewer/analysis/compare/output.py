"""The tokens that steps give their requests. A trace shows those verified, not those kept."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Floats
from viewer.model.causes import StepKind
from viewer.model.record import CaptureRecord
from viewer.model.rows import Rows


@dataclass(frozen=True)
class Acceptance:
    """The growth of the server's counters of speculative decoding over the capture."""

    drafts: float | None
    drafted: float
    accepted: float


@dataclass(frozen=True)
class Speculation:
    """Tokens for each request in a decode step; None where the capture cannot tell."""

    verified: float | None
    kept: float | None
    counted: bool  # whether the accepted tokens are recorded


def speculation_of(profile: Profile) -> Speculation | None:
    steps = profile.steps.having(kind=StepKind.DECODE)
    counters = _acceptance(profile.record)
    if not len(steps) or not (steps["speculative"].any() or counters):
        return None
    steps = steps[(steps["tokens"] > 0) & (steps["requests"] > 0)]
    if (steps["tokens"] > steps["requests"]).any():
        requests = float(steps["requests"].sum())
        kept = float(output_tokens(profile, steps).sum()) / requests if counters else None
        return Speculation(float(steps["tokens"].sum()) / requests, kept, bool(counters))
    if counters and counters.drafts:
        return Speculation(
            1 + counters.drafted / counters.drafts, 1 + counters.accepted / counters.drafts, True
        )
    return Speculation(None, None, False)


def output_tokens(profile: Profile, steps: Rows) -> Floats:
    """For each of these steps; NONE where unknown. Those of a prefill step are the tokens that it read."""
    tokens, requests = (steps[name].astype(float) for name in ("tokens", "requests"))
    counters, decode = _acceptance(profile.record), (steps["kind"] == StepKind.DECODE)
    if counters is None:
        speculates = profile.steps["speculative"].any()
        return np.where(decode & speculates, NONE, tokens)
    kept = np.full(len(tokens), float(NONE))
    if counters.drafts:
        kept = tokens * (counters.drafts + counters.accepted) / (counters.drafts + counters.drafted)
    if (decode & (requests > 0) & (tokens > requests)).any():
        exact = requests + (tokens - requests) * counters.accepted / counters.drafted
        kept = np.where(requests > 0, exact, kept)
    return np.where(decode & (tokens > 0), kept, tokens)


def _acceptance(record: CaptureRecord | None) -> Acceptance | None:
    samples = [
        (sample.spec_drafts, sample.spec_draft_tokens, sample.spec_accepted_tokens)
        for sample in (record.metrics if record else ())
        if sample.spec_draft_tokens is not None and sample.spec_accepted_tokens is not None
    ]
    if len(samples) < 2:
        return None
    drafts, drafted, accepted = np.subtract(*np.array([samples[-1], samples[0]], float)).tolist()
    if not 0 <= accepted <= drafted or not drafted:  # the server restarted, or drafted nothing
        return None
    return Acceptance(drafts if drafts > 0 else None, drafted, accepted)
