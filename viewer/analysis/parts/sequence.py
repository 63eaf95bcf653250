"""A rank's kernels as a sequence of roles, with the few sizes that the rules need."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from viewer.analysis.ledger.rows import among
from viewer.model.arrays import NONE, Bools, Int8s, Int64s, Ints
from viewer.model.kernel_roles import Role
from viewer.model.rank import COMMUNICATION_CORE
from viewer.releases.vocabulary import role_of

NORMS = (Role.NORM, Role.RESIDUAL_NORM)
COMMUNICATION = (Role.COLLECTIVE, Role.COLLECTIVE_DRIVER, Role.STAGE_TRANSFER, Role.EXPERT_EXCHANGE)
_LAST_SIZE = r'^"?(?:\d+,)*(\d{1,12})"?(?:;|$)'


@dataclass(frozen=True)
class Sequence:
    kernels: pd.DataFrame
    role: Int8s

    def __len__(self) -> int:
        return len(self.role)

    def has(self, *roles: Role) -> Bools:
        return among(self.role, roles)

    def rows(self, *roles: Role) -> Int64s:
        return np.flatnonzero(self.has(*roles))

    def input_width(self, rows: Ints) -> Int64s:
        """The last size of each row's first input, or NONE."""
        return _sizes(self.kernels["input_shapes"], rows, _LAST_SIZE)

    def output_width(self, rows: Ints) -> Int64s:
        return _sizes(self.kernels["output_shapes"], rows, _LAST_SIZE)


def sequence_of(kernels: pd.DataFrame) -> Sequence:
    """Each distinct pair of name and type is looked up once."""
    names, types = kernels["name"].cat, kernels["type"].cat
    collective = (kernels["core"] == COMMUNICATION_CORE).to_numpy()
    # Every collective has a name of its own, and its type says enough.
    name = np.where(collective, 0, names.codes.to_numpy().astype(np.int64) + 1)
    code, pairs = pd.factorize(name * len(types.categories) + types.codes.to_numpy())
    name_codes, type_codes = np.divmod(pairs, max(len(types.categories), 1))
    roles = [
        role_of(name_text, kind) if named else _collective_role(kind)
        for named, name_text, kind in zip(
            name_codes, names.categories[name_codes - 1], types.categories[type_codes], strict=True
        )
    ]
    return Sequence(kernels, np.array(roles, np.int8)[code])


def first_after(ordered: Ints, rows: Ints, otherwise: int) -> Int64s:
    """For each row, the least of `ordered` above it."""
    return np.append(ordered, otherwise)[np.searchsorted(ordered, rows, side="right")].astype(np.int64)


def covered(size: int, first: Ints, stop: Ints) -> Bools:
    """For each of `size` rows, whether some stretch holds it."""
    real = stop > first
    change = np.bincount(first[real], minlength=size + 1) - np.bincount(stop[real], minlength=size + 1)
    return np.cumsum(change[:size]) > 0


def total_between(values: NDArray[Any], first: Ints, stop: Ints) -> Int64s:
    running = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
    return np.asarray(running[stop] - running[first], np.int64)


def _collective_role(kind: str) -> Role:
    return Role.STAGE_TRANSFER if role_of(kind, kind) is Role.STAGE_TRANSFER else Role.COLLECTIVE


def _sizes(shapes: "pd.Series[str]", rows: Ints, pattern: str) -> Int64s:
    code, used = pd.factorize(shapes.cat.codes.to_numpy()[rows])
    found = shapes.cat.categories[used].astype(str).str.extract(pattern, expand=False)
    return np.array([int(text) if isinstance(text, str) else NONE for text in found], np.int64)[code]
