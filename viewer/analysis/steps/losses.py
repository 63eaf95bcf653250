"""Steps whose kernels are not all in the trace."""

import numpy as np

from viewer.analysis.lookup import commonest, kernel_rows, named
from viewer.analysis.profile import Chains
from viewer.analysis.steps.contents import StepContents, main_model
from viewer.analysis.steps.model_runs import layer_kernels
from viewer.model.arrays import NONE, Bools
from viewer.model.rank import Rank
from viewer.model.slices import LaneKind
from viewer.releases import vocabulary

_LEAST_SHARE_OF_LAUNCHES = 0.25


def find_losses(rank: Rank, chains: Chains, steps: StepContents, dummy: Bools) -> tuple[Bools, Bools]:
    """The steps whose kernels the profiler lost, and those that the capture's edges cut."""
    layers = main_model(rank, steps).count(layer_kernels(rank))
    ran = ~dummy & (layers > 0)
    # Prefill may write the cache through a kernel of another name, so only a part of the layers is a loss.
    short = ran & (layers < commonest(layers[ran]))
    missing = (steps.stop == steps.first) | _launched_in_vain(rank, chains, steps)
    edge = np.zeros(len(layers), bool)
    edge[[0, -1]] = True
    unsampled = np.zeros(len(layers), bool)
    if len(samplers := kernel_rows(rank, vocabulary.SAMPLER)):
        unsampled = ~dummy & (steps.count(samplers) == 0)
    lost = missing & ~(edge & (steps.stop > steps.first))
    # The layers that a hole takes from the steps at its ends can be few.
    beside_hole = np.append(lost[1:], False) | np.append(False, lost[:-1])
    lost |= (short | unsampled) & beside_hole | (short & unsampled & ~edge)
    return lost, edge & ~lost & (short | unsampled | missing)


def _launched_in_vain(rank: Rank, chains: Chains, steps: StepContents) -> Bools:
    """More of a step's launch calls lead to no task than is usual in this trace."""
    found = np.zeros(len(steps.first), bool)
    answered = np.zeros(len(rank.slices.start), bool)
    answered[chains.launch[chains.launch != NONE]] = True
    for pattern in (vocabulary.LAUNCH_CALL, vocabulary.REPLAY_CALL):
        calls = named(rank.slices, pattern, LaneKind.RUNTIME)
        made = steps.count_on_host(rank.slices.start[calls])
        if not made.any():
            continue
        share = steps.count_on_host(rank.slices.start[calls[~answered[calls]]]) / np.maximum(made, 1)
        usual = np.quantile(share[made > 0], 0.25, method="lower")
        found |= share > usual + _LEAST_SHARE_OF_LAUNCHES
    return found
