"""What the record of the server and its load says about steps that the trace alone cannot tell."""

from dataclasses import replace

import numpy as np

from viewer.analysis.lookup import kernel_rows
from viewer.analysis.profile import Profile
from viewer.analysis.steps import kinds
from viewer.analysis.steps.table import KINDS_GUESSED, overall_mode
from viewer.model.arrays import NONE
from viewer.model.causes import ExecutionMode, StepKind
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.releases import vocabulary
from viewer.releases.line import Line
from viewer.releases.serving_roles import ServingRole, serving_role
from viewer.releases.version import Release

_MOST_DUMMY_TOKENS = 8


def with_recorded_kinds(profile: Profile) -> Profile:
    record, steps = profile.record, profile.steps
    if record is None or not len(steps) or profile.step_evidence == "marks":
        return profile
    roles = {
        serving_role(Line(each.flags or {}, each.environment, Release(each.versions), each.flags is not None))
        for each in (record.server, *record.other_servers)
    }
    # Nothing says which of several servers a rank belongs to, so they must agree.
    role = roles.pop() if len(roles) == 1 else ServingRole()
    one_token = bool(record.load and record.load.max_tokens == 1)
    kind, inferred = steps["kind"], steps["inferred"].copy()
    tokens, size = steps["tokens"].copy(), steps["padded_tokens"]
    full = steps["mode"] == ExecutionMode.FULL_GRAPH
    real = kind != StepKind.DUMMY
    open_to_doubt = real & (inferred | (kind == StepKind.OTHER)) & steps["measured"]
    if profile.step_evidence == "annotations":
        real = open_to_doubt = np.zeros(len(kind), bool)

    def settle(rows: np.ndarray, to: StepKind | np.ndarray, guess: bool = False) -> None:
        kind[rows] = np.broadcast_to(to, len(kind))[rows]
        inferred[rows] = guess

    if role.largest_decode_batch and (open_to_doubt & (size != NONE)).any():
        guessed = kinds.guess_from_tokens(size, role.largest_decode_batch)
        settle(open_to_doubt & (guessed != StepKind.OTHER), guessed, guess=True)
        settle(open_to_doubt & (size > role.largest_decode_batch), StepKind.PREFILL)
    if role.prefills_in_full_graphs is False:
        settle(real & full, StepKind.DECODE)
    elif role.prefills_in_full_graphs:
        settle(real & full & (size == NONE) & _heavy(steps), StepKind.PREFILL, guess=True)
        if role.pads_by_default:
            sampled = steps["requests"] * role.tokens_per_request
            settle(real & full & (sampled > 0) & (size > kinds.padded(sampled)), StepKind.PREFILL)
    if role.prefill_only or one_token:
        unsure = real & (inferred | (kind == StepKind.OTHER) | (steps["requests"] == NONE))
        settle(unsure & ~(full & (role.prefills_in_full_graphs is False)), StepKind.PREFILL)
    if role.pools:
        settle(kind != StepKind.DUMMY, StepKind.PREFILL)
    elif role.may_run_dummy_batches and _serves_nothing(profile):
        settle(real, StepKind.DUMMY, guess=True)

    changed = kind != steps["kind"]
    requests = steps["requests"]
    tokens = np.where(changed & (kind == StepKind.PREFILL), size, tokens)
    unpadded = np.minimum(size, requests * role.tokens_per_request)
    tokens = np.where(changed & (kind == StepKind.DECODE) & (requests != NONE), unpadded, tokens)
    steps = steps.assign(
        kind=Texts.of(kind, StepKind),
        tokens=tokens,
        inferred=inferred,
        speculative=(steps["speculative"] | (role.tokens_per_request > 1)) & (kind != StepKind.DUMMY),
    )
    return replace(
        profile,
        steps=steps,
        execution_mode=overall_mode(profile.rank, profile.chains, steps),
        notices=tuple(n for n in profile.notices if inferred.any() or n.template != KINDS_GUESSED),
    )


def _heavy(steps: Rows) -> np.ndarray:
    device = steps["device_ns"]
    return np.asarray(kinds.heavy(device) & (device != NONE))


def _serves_nothing(profile: Profile) -> bool:
    """No step's frame or scope was entered, nothing was sampled, and the batch never grew."""
    size = profile.steps["padded_tokens"]
    return bool(
        profile.step_evidence == "kernels"
        and len(size) > 1
        and not len(kernel_rows(profile.rank, vocabulary.SAMPLER))
        and (size.min() == size.max() or size.min() <= _MOST_DUMMY_TOKENS)
    )
