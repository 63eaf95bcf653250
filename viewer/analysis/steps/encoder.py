"""What the multimodal encoder was fed."""

import numpy as np

from viewer.analysis.lookup import kernel_rows, named
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import time_in_phase
from viewer.analysis.steps.table import kernel_issue_times
from viewer.model.causes import Phase
from viewer.model.intervals import Intervals
from viewer.model.slices import LaneKind
from viewer.releases import vocabulary


def encoder_modality(profile: Profile) -> str:
    """Either "image" (video too) or "audio"; "" where neither the trace nor the record tells, or both ran."""
    time = time_in_phase(profile.phases, Phase.ENCODER)
    found = _from_names(profile, time) or _from_convolutions(profile, time)
    load = profile.record.load.kind if profile.record and profile.record.load else ""
    if len(found) == 1:
        return found.pop()
    return load if load in vocabulary.MODALITY_NAMES else ""


def _from_names(profile: Profile, time: Intervals) -> set[str]:
    slices = profile.rank.slices
    return {
        modality
        for modality, pattern in vocabulary.MODALITY_NAMES.items()
        if time.contains(slices.start[named(slices, pattern, LaneKind.PYTHON, LaneKind.FRAMEWORK)]).any()
    }


def _from_convolutions(profile: Profile, time: Intervals) -> set[str]:
    """The first convolution of each run reads the input itself: colour channels, or bands of a spectrum."""
    rows = kernel_rows(profile.rank, vocabulary.CONVOLUTION)
    issued = kernel_issue_times(profile.rank, profile.chains)[rows]
    rows, issued = rows[time.contains(issued)], issued[time.contains(issued)]
    firsts = rows[np.unique(np.searchsorted(time.start, issued, side="right"), return_index=True)[1]]
    shapes = profile.rank.kernels.texts("input_shapes")[firsts].distinct()
    return {_modality_of(shape.strip('"').split(";")[0].split(",")) for shape in shapes} - {""}


def _modality_of(sizes: list[str]) -> str:
    if sizes[1:2] == [str(vocabulary.COLOUR_CHANNELS)]:
        return "image"
    return "audio" if {str(bands) for bands in vocabulary.MEL_BANDS} & set(sizes[1:3]) else ""
