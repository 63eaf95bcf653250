"""What the other ranks tell about one rank's waits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from viewer.analysis.findings.case import UNUSUAL_COST, USUAL_COST, bare_gain, gain_sentence
from viewer.analysis.findings.finding import Finding
from viewer.analysis.ledger.rows import Posting, among, clipped, posted, stretches, time_in
from viewer.analysis.ledger.witnesses import waits_for_its_engine
from viewer.analysis.lookup import longest_of
from viewer.analysis.profile import Ledger, Profile
from viewer.analysis.ranks.advice import rank_name
from viewer.analysis.ranks.comparison import RankComparison
from viewer.model.accounts import Entry
from viewer.model.arrays import Span
from viewer.model.intervals import Intervals
from viewer.support.i18n import _
from viewer.support.units import format_duration, format_share

# The rank that is waited for has at most this much of the others' time to spare.
SPARE_TIME_OF_THE_LATE = 1 / 3

_IN_COLLECTIVES = (Entry.COLLECTIVE, Entry.COLLECTIVE_WAIT)
_IN_EXCHANGES = (Entry.EXCHANGE, Entry.EXCHANGE_WAIT)
_ON_THE_HOST = (Entry.AGREEMENT, Entry.PIPELINE, Entry.KV_TRANSFER)
_IN_OWN_CODE = (
    Entry.IDLE,
    Entry.KV_CONNECTOR,
    Entry.STRUCTURED_OUTPUT,
    Entry.BLOCKED,
    Entry.SYNCHRONISATION,
    Entry.READ_BACK,
)
_WITHOUT_WORK = (
    Entry.NO_REQUEST,
    Entry.FRONTEND,
    Entry.DUMMY_BATCH,
    Entry.LATE_RANK,
    Entry.COLLECTIVE_WAIT,
    Entry.EXCHANGE_WAIT,
)


def with_measured_waits(profile: Profile, index: int, ranks: RankComparison) -> Profile:
    """Whatever a collective takes longer here than on the rank that came last is waiting, and no guess."""
    parts = ranks.parts_of(index)
    parts = parts[parts["wait_ns"] > 0]
    if profile.ledger is None or not len(parts):
        return profile
    start = parts["start_ns"]
    end = start + parts["wait_ns"].astype(np.int64)
    stands_out = any(finding.id == "late_rank" and finding.alarm for finding in ranks.findings)
    for_the_late = np.isin(parts["last"], ranks.late.ranks if ranks.late and stands_out else ())
    waits = Intervals.merged(start, end)
    postings = [
        Posting(
            Entry.LATE_RANK,
            Intervals.merged(start[for_the_late], end[for_the_late]),
            (*_IN_COLLECTIVES, *_IN_EXCHANGES),
        ),
        Posting(Entry.COLLECTIVE_WAIT, waits, _IN_COLLECTIVES),
        Posting(Entry.EXCHANGE_WAIT, waits, _IN_EXCHANGES),
    ]
    return replace(profile, ledger=posted(profile.ledger, postings))


def late_on_the_host(profiles: Sequence[Profile], spans: Sequence[Span | None]) -> Finding | None:
    """Where ranks wait at a barrier, in a channel or for their engine, the one that never waits is late."""
    ledgers = [clipped(profile.ledger, span) for profile, span in zip(profiles, spans, strict=True)]
    known = [(index, ledger) for index, ledger in enumerate(ledgers) if ledger is not None]
    windows = np.array([ledger.window_ns for _index, ledger in known])
    held = np.array([_time_held(profiles[index], ledger) for index, ledger in known])
    if not (waiting := held >= USUAL_COST * windows).any():
        return None
    without_work = np.array([time_in(ledger, *_WITHOUT_WORK) for _index, ledger in known])
    share, spare = float(np.median((held / windows)[waiting])), (held + without_work) / windows
    if (least := spare.min()) > SPARE_TIME_OF_THE_LATE * share:
        return None
    late, cost = known[int(spare.argmin())][0], int((share - least) * np.median(windows[waiting]))
    name = rank_name(profiles[late], late)
    evidence = _(
        "{count} of the {total} ranks wait on their hosts for {share} of the time, for other ranks, stages "
        "or a KV transfer. Rank {rank} waits for only {least}, so it is the one that they wait for "
        "(inferred)."
    ).format(
        count=int(waiting.sum()),
        total=len(profiles),
        share=format_share(share),
        rank=name,
        least=format_share(least),
    )
    gain = gain_sentence(cost, int(np.median(windows[waiting])))
    title = _("The other ranks wait for rank {rank}").format(rank=name)
    return Finding("late_rank", title, evidence, gain, "", cost_ns=cost, rank=late)


def behind_a_stalled_rank(
    profiles: Sequence[Profile], offsets: Sequence[int], spans: Sequence[Span | None]
) -> tuple[list[Profile], Finding] | None:
    """The engine waits for a worker that stalls, and meanwhile seems frozen to all the others."""
    ledgers = {i: ledger for i, each in enumerate(profiles) if (ledger := clipped(each.ledger, spans[i]))}
    pauses = {i: stretches(ledger, ledger.entry == Entry.ENGINE_PAUSE) for i, ledger in ledgers.items()}
    paused = Intervals.joined([_moved(time, -offsets[i]) for i, time in pauses.items()])
    if not len(paused):
        return None
    stalls = {i: _moved(_own_stalls(profiles[i], ledger), -offsets[i]) for i, ledger in ledgers.items()}
    late = max(stalls, key=lambda i: stalls[i].intersection(paused).total)
    held = stalls[late].intersection(paused)
    if held.total < max(UNUSUAL_COST * ledgers[late].window_ns, paused.total / 2):
        return None
    name = rank_name(profiles[late], late)
    evidence = _("For {time} the others were given no step, while rank {rank} was still in its last one.")
    finding = Finding(
        "late_rank",
        _("The other ranks wait for rank {rank}").format(rank=name),
        evidence.format(time=format_duration(held.total), rank=name),
        bare_gain(held.total, ledgers[late].window_ns),
        "",
        cost_ns=held.total,
        span=longest_of(_moved(held, offsets[late])),
        rank=late,
    )

    def settled(profile: Profile, offset: int) -> Profile:
        posting = Posting(Entry.LATE_RANK, _moved(held, offset), (Entry.ENGINE_PAUSE,))
        return replace(profile, ledger=profile.ledger and posted(profile.ledger, [posting]))

    return [*map(settled, profiles, offsets)], finding


def held_by_a_late_rank(profile: Profile) -> Profile:
    """The engine sends no step until all its workers have answered, so this one waits for the late one."""
    if (ledger := profile.ledger) is None:
        return profile
    waits = stretches(ledger, waits_for_its_engine(profile, ledger))
    return replace(
        profile,
        ledger=posted(
            ledger, [Posting(Entry.LATE_RANK, waits, (Entry.NEXT_STEP, Entry.IDLE), inferred=True)]
        ),
    )


def _own_stalls(profile: Profile, ledger: Ledger) -> Intervals:
    on_its_own = ledger.stall & among(ledger.entry, _IN_OWN_CODE) & ~waits_for_its_engine(profile, ledger)
    return stretches(ledger, on_its_own)


def _moved(time: Intervals, by_ns: int) -> Intervals:
    return Intervals(time.start + by_ns, time.end + by_ns)


def _time_held(profile: Profile, ledger: Ledger) -> int:
    return time_in(ledger, *_ON_THE_HOST) + stretches(ledger, waits_for_its_engine(profile, ledger)).total
