"""A rank's kernels as a sequence of roles, with the few sizes that the rules need."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewer.analysis.ledger.rows import among
from viewer.analysis.lookup import size_in
from viewer.model.arrays import Bools, Int8s, Int64s, Ints
from viewer.model.groups import factorise
from viewer.model.kernel_roles import Role
from viewer.model.rank import COMMUNICATION_CORE
from viewer.model.rows import Rows
from viewer.releases.vocabulary import role_of

NORMS = (Role.NORM, Role.RESIDUAL_NORM)
COMMUNICATION = (Role.COLLECTIVE, Role.COLLECTIVE_DRIVER, Role.STAGE_TRANSFER, Role.EXPERT_EXCHANGE)
_LAST_SIZE = re.compile(r'^"?(?:\d+,)*(\d{1,12})"?(?:;|$)')


@dataclass(frozen=True)
class Sequence:
    kernels: Rows
    role: Int8s

    def __len__(self) -> int:
        return len(self.role)

    def has(self, *roles: Role) -> Bools:
        return among(self.role, roles)

    def rows(self, *roles: Role) -> Int64s:
        return np.flatnonzero(self.has(*roles))

    def input_width(self, rows: Ints) -> Int64s:
        """The last size of each row's first input, or NONE."""
        return size_in(self.kernels.texts("input_shapes")[rows], _LAST_SIZE)

    def output_width(self, rows: Ints) -> Int64s:
        return size_in(self.kernels.texts("output_shapes")[rows], _LAST_SIZE)


def sequence_of(kernels: Rows) -> Sequence:
    """Each distinct pair of name and type is looked up once."""
    names, types = kernels.texts("name"), kernels.texts("type")
    collective = kernels.texts("core") == COMMUNICATION_CORE
    # Every collective has a name of its own, and its type says enough.
    name = np.where(collective, 0, names.codes.astype(np.int64) + 1)
    code, pairs = factorise(name * len(types.names) + types.codes)
    name_codes, type_codes = np.divmod(pairs, max(len(types.names), 1))
    roles = [
        role_of(names.names[name - 1], types.names[kind]) if name else _collective_role(types.names[kind])
        for name, kind in zip(name_codes.tolist(), type_codes.tolist(), strict=True)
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
