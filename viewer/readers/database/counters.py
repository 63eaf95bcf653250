"""The hardware counters in the database, which stores one sample to a row."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viewer.model.arrays import Int64s, positions, take
from viewer.model.groups import factorise, repeated
from viewer.model.rows import Rows
from viewer.readers.csv.columns import counter_name, parse_title
from viewer.readers.database.tables import Database

_NANOSECONDS_COUNTER = re.compile(r"\w+_time")
_COUNTER_NAMES = {"aic_total_time": "aicore_time", "aiv_total_time": "aiv_time"}
_MOST_COUNTERS = 200

Values = dict[str, NDArray[np.float32]]


class Sampled(NamedTuple):
    """Counters that cover the same tasks, under the names and in the units of kernel_details.csv."""

    task_ids: Int64s
    values: Values


def read_samples(database: Database) -> Rows:
    rows = database.numbers("TASK_PMU_INFO", "globalTaskId", "name", "value", millionths="value")
    return rows.without("rowid")


def by_counter(samples: Rows, strings: Mapping[int, str]) -> list[Sampled]:
    codes, name_ids = factorise(samples["name"])
    codes = np.minimum(codes, _MOST_COUNTERS, out=codes).astype(np.uint8)
    found: list[Sampled] = []
    for code, name_id in enumerate(name_ids[:_MOST_COUNTERS].tolist()):
        rows = np.flatnonzero(codes == code)
        ids, millionths = samples["globalTaskId"].take(rows), samples["value"].take(rows)
        name, values = strings.get(name_id, ""), np.where(millionths >= 0, millionths / 1e6, np.nan)
        if _NANOSECONDS_COUNTER.fullmatch(name):
            name, values = f"{_COUNTER_NAMES.get(name, name)}(us)", values / 1000
        if counter_name(parse_title(name)):
            if not (found and np.array_equal(found[-1].task_ids, ids)):
                found.append(Sampled(ids, {}))
            found[-1].values[name] = values.astype(np.float32)
    return found


def of_tasks(counters: list[Sampled], task_ids: Int64s) -> Values:
    columns: Values = {}
    for ids, values in counters:
        # A replayed task repeats its id, and nothing says which sample is of which replay.
        single = np.flatnonzero(~repeated(ids))
        own = take(single, positions(ids[single], task_ids))
        columns |= {name: take(column, own, np.nan) for name, column in values.items()}
    return columns
