"""What can be said of decode speed when the accepted tokens of speculation are not recorded."""

from viewer.analysis.compare.figure import Figure, Outcome
from viewer.analysis.compare.work import Work, same_work, sizes_differ
from viewer.support.i18n import _
from viewer.support.prose import join_sentences


def is_undecided(before: Work, after: Work) -> bool:
    """Whether the tokens that a step gives are unknown, and cannot be taken to be the same on both sides."""
    return (before.acceptance_unknown or after.acceptance_unknown) and not same_work(before, after)


def verdict_without_acceptance(step: Figure, clause: str, before: Work, after: Work) -> tuple[Outcome, str]:
    """A request gets between one token a step and all that were verified. `clause` words the change."""
    first, second, moved = _tokens_a_request(before), _tokens_a_request(after), step.change
    unknown = _(
        "No verdict: with speculative decoding, speed rests on the accepted tokens, "
        "and they are not recorded; {change}."
    ).format(change=clause)
    if not (first and second and moved.before and moved.after) or sizes_differ(
        before.requests, after.requests
    ):
        return Outcome.NOT_RECORDED, unknown
    old, new, margin = moved.before.value, moved.after.value, moved.margin or 0
    if (new - margin) / second[1] > old / first[0]:
        text = _("Slower, however many drafted tokens were accepted, which is not recorded: {change}.")
        return Outcome.WORSE, text.format(change=clause)
    if (new + margin) / second[0] < old / first[1]:
        text = _("Faster, however many drafted tokens were accepted, which is not recorded: {change}.")
        return Outcome.BETTER, text.format(change=clause)
    if first[0] == first[1]:
        needed, most = first[0] * new / old, second[1]
    elif second[0] == second[1]:
        needed, most = second[0] * old / new, first[1]
    else:
        return Outcome.NOT_RECORDED, unknown
    even = _("It breaks even if a request keeps {needed} of the {most} tokens that a step verifies for it.")
    even = even.format(needed=f"{min(max(needed, 1), most):.1f}", most=f"{most:.3g}")
    return Outcome.NOT_RECORDED, join_sentences([unknown, even])


def speculation_note(work: Work) -> str:
    if work.speculation is None:
        return ""
    if work.speculation.kept and work.speculation.verified:
        return _(
            "With speculative decoding, a request kept {kept} of {verified} tokens a step. "
            "Only those count as output."
        ).format(kept=f"{work.speculation.kept:.2f}", verified=f"{work.speculation.verified:.3g}")
    return _(
        "Speculative decoding is on, and its accepted tokens are unknown. "
        "The capture command records them from /metrics; an attached benchmark result also settles the speed."
    )


def _tokens_a_request(work: Work) -> tuple[float, float] | None:
    """The fewest and the most in a step."""
    if work.speculation is None:
        return 1, 1
    kept, verified = work.speculation.kept, work.speculation.verified
    return (kept, kept) if kept else (1, verified) if verified else None
