"""What vLLM itself wrote about each step."""

from dataclasses import dataclass

import numpy as np

from viewer.model.arrays import NONE, Int64s, take
from viewer.model.slices import Slices
from viewer.releases import vocabulary

_MOST_DIGITS = 12


@dataclass(frozen=True)
class Annotations:
    """NONE for a step without one. The older spelling counts no tokens."""

    starting: Int64s  # requests that have no output yet; in the older spelling, only in their first step
    running: Int64s
    starting_tokens: Int64s
    running_tokens: Int64s


def runs_model(name: str) -> bool:
    """Whether this is the annotation of a step that is not empty."""
    return max(_counts(name)) > 0


def read_annotations(slices: Slices, annotation: Int64s) -> Annotations:
    names, index = np.unique(take(slices.name, annotation), return_inverse=True)
    counts = np.array([_counts(slices.names[name] if name != NONE else "") for name in names], np.int64)
    return Annotations(*counts.reshape(-1, 4)[index].T)


def _counts(name: str) -> list[int]:
    if match := vocabulary.TOKEN_ANNOTATION.match(name):
        return [int(match[group][:_MOST_DIGITS]) for group in (1, 3, 2, 4)]
    if match := vocabulary.REQUEST_ANNOTATION.match(name):
        return [*(int(count[:_MOST_DIGITS]) for count in match.groups()), NONE, NONE]
    return [NONE] * 4
