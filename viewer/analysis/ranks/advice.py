"""Findings that only several ranks together can give."""

from collections.abc import Sequence

import numpy as np

from viewer.analysis.findings.finding import Advice, Finding
from viewer.analysis.findings.remedies import choose_remedy
from viewer.analysis.findings.sentences import is_particular
from viewer.analysis.findings.server import Server
from viewer.analysis.findings.signs import engines_are_uneven
from viewer.analysis.profile import Profile
from viewer.analysis.ranks.collectives import END_TOLERANCE_NS, Collectives
from viewer.analysis.ranks.late_rank import LateRank
from viewer.model.arrays import NONE, recorded
from viewer.model.causes import Cause, Phase
from viewer.model.rows import Rows
from viewer.releases.vocabulary import short_function
from viewer.support.i18n import _, ngettext
from viewer.support.prose import join_sentences
from viewer.support.units import MS, format_count, format_duration, format_share

WORTH_MENTIONING = 0.01  # of the window
WORTH_ALARM = 0.05
EXPLAINS_LATENESS = 0.5
# Sound collectives take up to twice the vendor's transit time; far more than that is a wait.
HELD_UP_FACTOR = 5
HELD_UP_LEAST_NS = 1 * MS


def findings_for(
    profiles: Sequence[Profile],
    table: Rows,
    parts: Rows,
    late: LateRank | None,
    missing: list[int],
) -> list[Finding]:
    windows = recorded(table["window_ns"])
    if not windows.sum():
        return []
    window = float(windows.mean())
    waiting = _late(profiles, late, window) if late else _taking_turns(profiles, table, window)
    found = [finding for finding in (waiting, _held_up(parts, missing, window)) if finding]
    return sorted(found, key=lambda finding: (not finding.alarm, -finding.cost_ns))


def rank_name(profile: Profile, index: int) -> str:
    """Its number; a rank without one goes by its place, marked as such."""
    return f"#{index + 1}" if profile.rank.number is None else str(profile.rank.number)


def format_ranks(numbers: Sequence[int]) -> str:
    """Sorted numbers as runs: "1, 4–7"."""
    runs = np.split(np.array(numbers), np.flatnonzero(np.diff(numbers) != 1) + 1)
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}–{run[-1]}" for run in runs)


def missing_text(missing: list[int]) -> str:
    return ngettext(
        "Rank {ranks} is missing from this capture.",
        "Ranks {ranks} are missing from this capture.",
        len(missing),
    ).format(ranks=format_ranks(missing))


def remarks(profiles: Sequence[Profile], collectives: Collectives, calls: Rows) -> list[str]:
    """How far the matching can be trusted, and what is not recorded."""
    matched = int((calls["last"] != NONE).sum())
    if len(profiles) == 1:
        notes = [
            _("Only one rank is open. To tell waiting from transfer, open the folder that holds all ranks.")
        ]
    elif calls.empty:
        notes = [_("These ranks ran no collectives here, so none can have waited for another.")]
    else:
        text = _(
            "{matched} of {count} collectives were found on several ranks. Each ends on all its ranks "
            "together, so the rank on which it is shortest came last, and the others waited."
        )
        notes = [text.format(matched=format_count(matched), count=format_count(len(calls)))]
    if (apart := int(np.ptp(collectives.clock_offsets_ns))) > END_TOLERANCE_NS:
        text = _(
            "The hosts' clocks differ by about {time}. Waiting is told from durations, so it is not affected."
        )
        notes.append(text.format(time=format_duration(apart)))
    if len(calls) and np.isnan(calls["size_bytes"]).all():
        notes.append(
            _(
                "Sizes and bandwidth were not recorded. They come from communication.json, which is "
                "written at profiler_level=ProfilerLevel.Level1."
            )
        )
    return notes


def _late(profiles: Sequence[Profile], late: LateRank, window: float) -> Finding | None:
    if late.caused_wait_ns < WORTH_MENTIONING * window:
        return None
    profile = profiles[late.rank]
    name = rank_name(profile, late.rank)
    if late.companions:
        title = _("The other ranks wait for ranks {ranks}").format(ranks=_listed(profiles, late.ranks))
        text = _(
            "One of them came last to {last} of {matched} matched collectives, and each other rank waited "
            "about {wait} for them in all. Look at what they share, such as a node or a CPU socket. Rank "
            "{rank} stands for them here."
        )
    else:
        title = _("The other ranks wait for rank {rank}").format(rank=name)
        text = _(
            "Rank {rank} came last to {last} of {matched} matched collectives, and each other rank waited "
            "about {wait} for it in all."
        )
    evidence = text.format(
        rank=name,
        last=format_count(late.last_count),
        matched=format_count(late.matched_count),
        wait=format_duration(late.caused_wait_ns),
    )
    reason, advice = _explain(profile, late)
    if engines_are_uneven(profiles):
        balanced = choose_remedy("late_rank", Server.of(profile), uneven_engines=True, thinly_spread=False)
        advice = balanced if balanced.edits else advice
    return Finding(
        id="late_rank",
        title=title,
        evidence=join_sentences([evidence, reason]),
        gain=_gain(late.caused_wait_ns, window),
        remedy=advice.text,
        command=advice.command,
        edits=advice.edits,
        cost_ns=late.caused_wait_ns,
        span=late.span,
        alarm=late.caused_wait_ns >= WORTH_ALARM * window,
        function=late.function,
        rank=late.rank,
    )


def _listed(profiles: Sequence[Profile], indexes: list[int]) -> str:
    numbers = [number for index in indexes if (number := profiles[index].rank.number) is not None]
    if len(set(numbers)) == len(indexes):
        return format_ranks(sorted(numbers))
    return ", ".join(rank_name(profiles[index], index) for index in indexes)


def _explain(profile: Profile, late: LateRank) -> tuple[str, Advice]:
    """The reason, and its remedy."""
    if max(late.extra_idle_ns, late.extra_computing_ns) < EXPLAINS_LATENESS * late.lateness_ns:
        if late.late_start_ns >= EXPLAINS_LATENESS * late.lateness_ns:
            reason = _("Its host began late: its first kernel started {time} after theirs.")
        else:
            reason = _("Its computing and idle time do not explain why.")
        return (
            reason.format(time=format_duration(late.late_start_ns)),
            Advice(_("Capture several steps, so that the trace shows what this rank does between them.")),
        )
    if not late.hosts_compared and late.extra_idle_ns >= late.extra_computing_ns:
        reason = _("On the way its device stood idle for {time} longer than theirs.")
        remedy = _(
            "A table of kernels does not show what the host did meanwhile. To learn that, open the capture "
            "with the trace_view.json of this rank and of at least one other."
        )
        return reason.format(time=format_duration(late.extra_idle_ns)), Advice(remedy)
    if late.extra_computing_ns > late.extra_idle_ns or late.cause is None:
        reason = _(
            "On the way its device computed for {time} longer than theirs; its host was not the cause."
        )
        remedy = _(
            "Compare this rank's operators with another's. Larger shapes mean that work is shared unevenly; "
            "equal shapes point to a throttled or faulty device."
        )
        return reason.format(time=format_duration(late.extra_computing_ns)), Advice(remedy)
    sentences = [
        _("On the way its device stood idle for {time} longer than theirs. Main cause: {cause}.").format(
            time=format_duration(late.extra_idle_ns), cause=late.cause.label
        )
    ]
    if late.phase and late.phase is not Phase.OTHER:
        sentences.append(_("Phase: {phase}.").format(phase=late.phase.label))
    if late.function:
        sentences.append(
            _("Its host spent the extra time mostly in “{function}”.").format(
                function=short_function(late.function)
            )
        )
    if late.cause in (Cause.HOST, Cause.LAUNCH):
        function = late.function if is_particular(late.function) else ""
        advice = choose_remedy("late_rank", Server.of(profile), function=function, thinly_spread=not function)
        return join_sentences(sentences), advice
    return join_sentences(sentences), Advice(
        _("Open this rank's overview, and act on its own findings first.")
    )


def _taking_turns(profiles: Sequence[Profile], table: Rows, window: float) -> Finding | None:
    waits = recorded(table["wait_ns"])
    if not len(waits) or waits.mean() < WORTH_ALARM * window:
        return None
    wait = round(waits.mean())
    advice = choose_remedy(
        "ranks_out_of_step", Server.of(profiles[0]), uneven_engines=engines_are_uneven(profiles)
    )
    return Finding(
        id="ranks_out_of_step",
        title=_("The ranks wait for one another in turn"),
        evidence=_(
            "Each rank waited {wait} on average for the last to reach a collective. No one rank stands out."
        ).format(wait=format_duration(wait)),
        gain=_gain(wait, window),
        remedy=advice.text,
        command=advice.command,
        edits=advice.edits,
        cost_ns=wait,
        alarm=False,
    )


def _held_up(parts: Rows, missing: list[int], window: float) -> Finding | None:
    last = parts[parts["rank"] == parts["last"]]
    held = last[last["other_wait_ns"] > np.maximum(HELD_UP_FACTOR * last["transfer_ns"], HELD_UP_LEAST_NS)]
    # Separate groups of ranks wait side by side, so their waits do not add up.
    shared = parts[np.isin(parts["call"], held["call"])]
    waits, transfers = (
        shared.groups("rank").sum(np.nan_to_num(shared[key])) for key in ("other_wait_ns", "transfer_ns")
    )
    if not len(waits) or waits.max() < WORTH_ALARM * window:
        return None
    wait, transfer = round(waits.max()), round(transfers[waits.argmax()])
    evidence = _(
        "Even the last of these ranks to arrive spent {wait} in collectives whose data took {transfer} to "
        "move. Most likely they waited for a rank that is not among them (inferred)."
    ).format(wait=format_duration(wait + transfer), transfer=format_duration(transfer))
    return Finding(
        id="ranks_held_up",
        title=_("Every opened rank waits in collectives"),
        evidence=join_sentences([evidence, missing_text(missing)]) if missing else evidence,
        gain=_gain(wait, window),
        remedy=_("Open the captures of all ranks together. If these are all, check the links between them."),
        cost_ns=wait,
    )


def _gain(cost_ns: int, window: float) -> str:
    return _("At most {time}, or {share} of the window.").format(
        time=format_duration(cost_ns), share=format_share(min(cost_ns / window, 1))
    )
