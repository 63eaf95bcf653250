"""Drawing up the ledger from the trace alone."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from viewer.analysis.ledger.device import device_postings
from viewer.analysis.ledger.doubts import doubt_postings
from viewer.analysis.ledger.host import host_postings
from viewer.analysis.ledger.rows import Posting, posted
from viewer.analysis.ledger.stalls import with_stalls
from viewer.analysis.profile import Activity, IdlePieces, Ledger, Profile
from viewer.analysis.steps.phases import time_in_phase
from viewer.model.accounts import Entry
from viewer.model.arrays import NONE, Int8s, Int64s
from viewer.model.causes import Cause, Phase


def build_ledger(profile: Profile, issued: Int64s) -> Ledger | None:
    """`issued` is the host's time for each kernel row. None for a capture without any times."""
    if profile.activity is None:
        return _of_the_host(profile)
    with ThreadPoolExecutor(1) as pool:
        doubts = pool.submit(doubt_postings, profile)
        ledger = _by_the_vendors_split(profile.activity, profile.pieces)
        postings = [*device_postings(profile, issued), *host_postings(profile)]
    return with_stalls(posted(ledger, [*doubts.result(), *postings]), profile.steps)


def _by_the_vendors_split(activity: Activity, pieces: IdlePieces) -> Ledger:
    busy = len(activity.computing) + len(activity.exposed)
    start = np.concatenate([activity.computing.start, activity.exposed.start, pieces.time.start])
    order = np.argsort(start, kind="stable")
    entry: Int8s = np.concatenate(
        [
            np.full(len(activity.computing), Entry.MODEL, np.int8),
            np.full(len(activity.exposed), Entry.COLLECTIVE, np.int8),
            np.where(pieces.cause == Cause.WAITING_FOR_WORK.code, Entry.NO_REQUEST, Entry.IDLE),
        ]
    ).astype(np.int8)

    def column(of_pieces: np.ndarray, while_busy: object = NONE) -> np.ndarray:
        return np.concatenate([np.full(busy, while_busy, of_pieces.dtype), of_pieces])[order]

    return Ledger(
        edges=np.append(start[order], activity.window.end),
        entry=entry[order],
        cause=column(pieces.cause),
        phase=column(pieces.phase),
        gap=column(pieces.gap),
        inferred=column(pieces.inferred, False),
        stall=np.zeros(len(order), bool),
    )


def _of_the_host(profile: Profile) -> Ledger | None:
    """A trace without a device still tells when the engine had no step to run."""
    extent = profile.rank.slices.extent
    if extent is None or extent.length <= 0 or len(profile.rank.kernels):
        return None
    none, no = np.full(1, NONE, np.int8), np.zeros(1, bool)
    entry = np.full(1, Entry.NO_DEVICE_DATA, np.int8)
    whole = Ledger(np.array(extent, np.int64), entry, none, none, none.astype(np.int32), no, no)
    waits = time_in_phase(profile.phases, Phase.WAITING_FOR_WORK)
    return posted(whole, [Posting(Entry.NO_REQUEST, waits, (Entry.NO_DEVICE_DATA,))])
