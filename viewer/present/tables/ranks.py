"""The ranks side by side, and their collectives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from viewer.analysis.profile import Profile
from viewer.analysis.ranks.advice import missing_text
from viewer.analysis.ranks.collectives import match_collectives
from viewer.analysis.ranks.comparison import RankComparison, compare_ranks
from viewer.model.arrays import Span, ratio
from viewer.model.causes import CAUSES
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.present.labels import rank_labels
from viewer.present.sheet import Column, Kind, Sheet
from viewer.present.tables.idle import cause_column
from viewer.support.i18n import _, pgettext

_SHOWN_CAUSE_SHARE = 0.001  # of a rank's window


def ranks(profiles: Sequence[Profile], span: Span | None) -> Sheet:
    return ranks_sheet(profiles, compare_ranks(profiles, match_collectives(profiles), span))


def ranks_sheet(profiles: Sequence[Profile], comparison: RankComparison) -> Sheet:
    table = comparison.table
    idle = np.nan_to_num([table[f"idle_{cause}_ns"] for cause in CAUSES])
    main_cause = [str(CAUSES[times.argmax()]) if times.any() else "" for times in idle.T]
    rows = table.assign(name=rank_labels(profiles), cause=main_cause)
    return Sheet(
        rows, _rank_columns(), notes=[missing_text(comparison.missing)] if comparison.missing else []
    )


def collectives(profiles: Sequence[Profile], span: Span | None) -> Sheet:
    comparison = compare_ranks(profiles, match_collectives(profiles), span)
    return collectives_sheet(profiles, comparison.calls, profiles[0].origin_ns)


def collectives_sheet(profiles: Sequence[Profile], calls: Rows, origin_ns: int) -> Sheet:
    rows = calls.assign(last=Texts.of([*rank_labels(profiles), ""])[calls["last"]])
    return Sheet(rows, _call_columns(calls), origin_ns, empty=_("No collective ran in this stretch of time."))


def _rank_columns() -> list[Column]:
    late = _("How long each of the other ranks waited, on average, where this one came last.")
    return [
        Column("name", _("Rank")),
        Column("rank", pgettext("a rank's number", "No."), Kind.COUNT, visible=False),
        Column("source", _("Source"), visible=False),
        Column("operator_share", _("Operator share"), Kind.SHARE),
        Column("window_ns", _("Window"), Kind.DURATION),
        *_activity_columns(),
        Column("last_count", _("Came last"), Kind.COUNT, _("At how many matched collectives.")),
        Column("caused_wait_ns", _("Held others up"), Kind.DURATION, late),
        Column("transfer_ns", _("Transfer"), Kind.DURATION, _transfer_meaning(), visible=False),
        replace(cause_column(), title=_("Main idle cause"), visible=False),
        *(_cause_column(index, visible=False) for index in range(len(CAUSES))),
    ]


def heat_columns(table: Rows) -> list[Column]:
    """With the causes of idle time that matter on some rank, largest first."""
    shares = [np.nan_to_num(ratio(table[f"idle_{cause}_ns"], table["window_ns"])).max() for cause in CAUSES]
    order = sorted(range(len(CAUSES)), key=lambda index: -shares[index])
    causes = [_cause_column(index, visible=True) for index in order if shares[index] >= _SHOWN_CAUSE_SHARE]
    return [Column("name", _("Rank")), *_activity_columns(), *causes]


def _call_columns(calls: Rows) -> list[Column]:
    def known(key: str) -> bool:
        return bool(np.isfinite(calls[key]).any())

    other = _(
        "Neither transfer nor waiting for an opened rank: start-up, or waiting for a rank that is missing."
    )
    bandwidth = _(
        "The bandwidth of one link. Several work at once, so size over transfer time can be higher."
    )
    return [
        Column("name", _("Collective")),
        Column("type", _("Type"), visible=False),
        Column("start_ns", _("Start"), Kind.TIME, visible=False),
        Column("ranks", _("Ranks"), Kind.COUNT, _("On how many of the opened ranks it was found."), False),
        Column("duration_ns", _("Longest"), Kind.DURATION, _("Its duration on the rank that came first.")),
        Column("wait_ns", _("Waiting"), Kind.DURATION, _("How long the first rank waited for the last.")),
        Column("last", _("Last rank"), visible=known("wait_ns")),
        Column("transfer_ns", _("Transfer"), Kind.DURATION, _transfer_meaning()),
        Column("other_wait_ns", _("Other"), Kind.DURATION, other, known("other_wait_ns")),
        Column(
            "size_bytes",
            _("Size"),
            Kind.SIZE,
            _("What the rank that came first moved over the link."),
            known("size_bytes"),
        ),
        Column("bandwidth_gb_s", _("GB/s"), Kind.NUMBER, bandwidth, known("bandwidth_gb_s")),
        Column("link", _("Link"), visible=False),
    ]


def _activity_columns() -> list[Column]:
    waiting = _(
        "Time in collectives and MoE dispatch before the last rank arrived. Part of the columns before it."
    )
    return [
        Column("computing_ns", _("Computing"), Kind.DURATION),
        Column(
            "communication_exposed_ns",
            _("Exposed comm."),
            Kind.DURATION,
            _("Communication with no computing beside it."),
        ),
        Column("wait_ns", _("Waiting for ranks"), Kind.DURATION, waiting),
        Column("idle_ns", _("Idle"), Kind.DURATION),
    ]


def _cause_column(index: int, visible: bool) -> Column:
    cause = CAUSES[index]
    return Column(
        f"idle_{cause}_ns",
        _("Idle: {name}").format(name=cause.label),
        Kind.DURATION,
        cause.definition,
        visible,
    )


def _transfer_meaning() -> str:
    return _("The transit time in communication.json; without it, the duration on the rank that came last.")
