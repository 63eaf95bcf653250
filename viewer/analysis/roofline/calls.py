"""Kernels gathered by type and shapes, with the work of one call."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.lookup import number_groups
from viewer.analysis.operators.names import without_suffix
from viewer.analysis.roofline.tensors import tensors_of
from viewer.analysis.roofline.work import Capacity, work_of
from viewer.model.arrays import Int64s
from viewer.model.groups import largest_per_group, sum_per_group
from viewer.model.rows import Rows

SHAPE_COLUMNS = (
    "input_shapes",
    "input_types",
    "input_formats",
    "output_shapes",
    "output_types",
    "output_formats",
)
# Well above any chip's L2 cache and memory, in bytes a nanosecond: a cached multiply has been seen at 4,900.
_BEYOND_ANY_CACHE = 8000
_BEYOND_ANY_MEMORY = 4500
_LARGEST_CACHE = 192 << 20


@dataclass(frozen=True)
class Calls:
    """`table` has type, SHAPE_COLUMNS, count, total_ns, slice (the longest call), and the fields of `Work`,
    with NaN or "" for None.
    """

    table: Rows
    rows: Int64s  # of `Rank.kernels`
    group: Int64s  # for each of them, its row of `table`


def calls_of(kernels: Rows, rows: Int64s) -> Calls:
    keys = {name: kernels.texts(name)[rows] for name in ("type", *SHAPE_COLUMNS)}
    keys["type"] = without_suffix(keys["type"])
    group, example = number_groups(keys.values())
    table = Rows({name: values[example].tidied() for name, values in keys.items()})
    works = [
        work_of(texts[0], tensors_of(*texts[1:4]), tensors_of(*texts[4:])) for texts in table.tuples(*keys)
    ]
    duration = kernels["duration_ns"][rows]
    count, total = np.bincount(group, minlength=len(table)), sum_per_group(group, duration, len(table))
    numbers = {
        name: np.array([getattr(work, name) for work in works], np.float64)
        for name in ("flops", "bytes", "rows", "weight_bytes")
    }
    labels = {
        name: np.array([str(getattr(work, name) or "") for work in works], object)
        for name in ("capacity", "precision", "weight_type")
    }
    # An operator that we do not know may list a whole pool too, which then shows in its rate.
    size, mean = numbers["bytes"], np.maximum(total / count, 1)
    impossible = (size / mean > _BEYOND_ANY_CACHE) | ((size - _LARGEST_CACHE) / mean > _BEYOND_ANY_MEMORY)
    labels["capacity"][impossible & (labels["capacity"] == "") & (total > 0)] = str(Capacity.TABLE)
    longest = kernels["slice"][rows][largest_per_group(group, duration, len(table))]
    return Calls(table.assign(count=count, total_ns=total, slice=longest, **numbers, **labels), rows, group)
