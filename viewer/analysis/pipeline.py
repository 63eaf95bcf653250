"""The order in which a rank is analysed."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from viewer.analysis.findings.server import Server
from viewer.analysis.idle import causes, host
from viewer.analysis.idle.activity import find_activity
from viewer.analysis.idle.chains import clock_skew, find_chains
from viewer.analysis.idle.gap_table import build_gap_table
from viewer.analysis.idle.stacks import weigh_stacks
from viewer.analysis.ledger.build import build_ledger
from viewer.analysis.ledger.witnesses import Deployment, witnessed
from viewer.analysis.open_frames import with_frames_closed
from viewer.analysis.parts.labels import find_parts
from viewer.analysis.profile import Profile
from viewer.analysis.sanity import doubts, suspicious_share
from viewer.analysis.steps.bounds import find_step_bounds, find_waits
from viewer.analysis.steps.kernel_sequence import find_landmarks
from viewer.analysis.steps.model_runs import layer_kernels
from viewer.analysis.steps.phases import find_phases, no_phases
from viewer.analysis.steps.recorded import with_recorded_kinds
from viewer.analysis.steps.table import (
    KINDS_GUESSED,
    build_steps,
    kernel_issue_times,
    kernel_replays,
    overall_mode,
)
from viewer.model.arrays import NONE
from viewer.model.intervals import Intervals
from viewer.model.rank import Rank
from viewer.model.record import CaptureRecord
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.progress import Progress
from viewer.support.units import format_duration

_SKEW = N_(
    "Clock skew: some kernels start up to {skew} before their launch call. "
    "No time was shifted, so launch time may read long and device wait short."
)


def analyse(rank: Rank, progress: Progress | None = None) -> Profile:
    progress = progress or Progress()
    rank = with_frames_closed(rank)
    slices = rank.slices

    progress.report(_("Linking kernels to their launches"), 0.0)
    with ThreadPoolExecutor(1) as pool:
        aside = pool.submit(lambda: (find_activity(rank), find_parts(rank.kernels), clock_skew(rank)))
        chains = find_chains(rank)
    activity, parts, skew = aside.result()
    gaps = activity.idle if activity else Intervals.empty()
    sides = causes.find_gap_sides(rank, activity, chains)

    # The stacks need nothing that follows, and NumPy lets a second core weigh them meanwhile.
    with ThreadPoolExecutor(1) as pool:
        weighing = pool.submit(weigh_stacks, slices, gaps, sides.thread, progress)

        progress.report(_("Finding steps"), 0.3)
        is_vllm, thread = host.is_from_vllm(rank), host.find_main_thread(rank, chains)
        quiet = host.quiet_time(rank, thread, activity) if is_vllm else Intervals.empty()
        issued = kernel_issue_times(rank, chains)
        landmarks = (
            find_landmarks(rank, issued, quiet, kernel_replays(rank, chains))
            if is_vllm and activity
            else None
        )
        bounds = find_step_bounds(slices, thread, landmarks, issued, is_vllm)
        waits, phases, phases_inferred = (Intervals.empty(), False), no_phases(), False
        if is_vllm and (extent := slices.extent):
            waits = find_waits(slices, thread, bounds, quiet, activity)
            phases, phases_inferred = find_phases(slices, thread, landmarks, bounds, waits[0], extent)
        steps, kinds_guessed = build_steps(rank, activity, chains, issued, bounds, phases, thread)

        progress.report(_("Explaining idle time"), 0.6)
        pieces = causes.find_idle_pieces(rank, gaps, chains, sides, waits, phases)
        stacks, culprit = weighing.result()

    profile = Profile(
        rank=rank,
        parts=parts,
        activity=activity,
        chains=chains,
        pieces=pieces,
        gaps=build_gap_table(rank, gaps, chains, sides, pieces, culprit, steps, skew),
        stacks=stacks,
        steps=steps,
        # Without a host thread the phases serve only to bound the steps.
        phases=phases if thread != NONE else no_phases(),
        step_evidence=bounds.evidence if len(steps) else "",
        phases_inferred=phases_inferred,
        execution_mode=overall_mode(rank, chains, steps),
        is_vllm=is_vllm,
        main_thread=thread,
        causes_not_recorded=causes.causes_not_recorded(rank, pieces, chains) if activity else (),
        clock_skew_ns=skew,
        notices=rank.notices,
    )
    profile = replace(profile, ledger=build_ledger(profile, issued))
    warnings = (
        *doubts(profile),
        Notice(_SKEW, skew=format_duration(skew)) if skew else None,
        Notice(KINDS_GUESSED) if kinds_guessed else None,
        suspicious_share(profile),
    )
    return replace(profile, notices=(*rank.notices, *filter(None, warnings)))


def attach_record(
    profile: Profile, record: CaptureRecord | None, progress: Progress | None = None
) -> Profile:
    """The cache never holds the record, so what it tells about steps and waits is added on opening."""
    if record is not None:
        profile = _with_recorded_steps(profile, record, progress)
    server = Server.of(profile)
    deployment = Deployment(
        has_stages=(server.pipeline_stages or 1) > 1,
        receives_caches=server.kv_role == "kv_consumer",
        shares_requests=(server.data_parallel or 1) > 1
        or server.kv_role == "kv_producer"
        or bool(record and record.other_servers),
    )
    return replace(profile, ledger=witnessed(profile, deployment))


def _with_recorded_steps(profile: Profile, record: CaptureRecord, progress: Progress | None) -> Profile:
    rank, versions = profile.rank, record.server.versions
    version = versions.get("vllm") or versions.get("vllm_ascend") or ""
    if (version or record.server.flags is not None) and not profile.is_vllm and len(layer_kernels(rank)):
        # Without stacks or scopes, nothing in the trace of a model that keeps no KV cache names vLLM.
        info = replace(rank.info, versions={**rank.info.versions, "vllm": version})
        profile = analyse(replace(rank, info=info), progress)
    told = with_recorded_kinds(replace(profile, record=record))
    if np.array_equal(told.steps["kind"], profile.steps["kind"]):
        return told
    return replace(told, ledger=build_ledger(told, kernel_issue_times(told.rank, told.chains)))
