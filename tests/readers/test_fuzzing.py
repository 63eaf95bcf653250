"""Cuts, flipped bytes and wrong types give a result or a clear error.

ASCEND_VIEWER_FUZZ_ROUNDS sets how many damaged copies are tried for each file.
"""

import gzip
import json
import os
import random
import re
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest

from tests.readers import samples
from tests.readers.samples import OUTPUT, alter, runs_of, write
from viewer.analysis.pipeline import analyse
from viewer.present.summary import summarise
from viewer.readers.discovery import diagnose
from viewer.readers.formats import read_args, read_rank
from viewer.support.errors import ViewerError
from viewer.support.progress import Progress

ROUNDS = int(os.environ.get("ASCEND_VIEWER_FUZZ_ROUNDS", "8"))
WRONG = ["null", '"x"', "[]", "{}", "-1", "0", "1e999", "9" * 19, "9" * 30, "1.5", "true", '"\\ud800"', ""]
WRONG_SQL = [
    "NULL",
    "'x'",
    "-1",
    "0",
    "1e999",
    "9223372036854775807",
    "-9223372036854775808",
    "1.5",
    "x'ff00'",
]
_VALUE = re.compile(rb'"[^"]*"|[\w.]+')


def damage(data, rng):
    match rng.randrange(4):
        case 0:
            return data[: rng.randrange(len(data))]
        case 1:
            start = rng.randrange(len(data))
            return data[:start] + data[start + rng.randrange(80) :]
        case 2 if values := list(_VALUE.finditer(data)):
            value = rng.choice(values)
            return data[: value.start()] + rng.choice(WRONG).encode() + data[value.end() :]
    flipped = bytearray(data)
    for _flip in range(rng.choice((1, 3, 20))):
        flipped[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return bytes(flipped)


def opens(path, thorough):
    """Whether it opened. A failure must be one that a user can act on."""
    try:
        for source in (source for run in runs_of(path) for source in run.ranks):
            rank = read_rank(source, Progress())
            assert (rank.slices.end >= rank.slices.start).all()
            assert (rank.kernels["duration_ns"] >= 0).all()
            assert all(map(str, rank.notices))
            for lane in rank.slices.lanes[::3]:
                read_args(source, rank, lane.indexes.start)
            if thorough:
                json.dumps(summarise([analyse(rank, Progress())]), allow_nan=False)
    except ViewerError as error:
        failure = error
    else:
        return True
    assert all([failure.cause, failure.remedy, diagnose(path)])
    return False


def fuzz(path, file, data):
    write(file, data)
    assert opens(path, thorough=False)
    for seed in range(ROUNDS):
        write(file, damage(data, random.Random(f"{file.name} {seed}")))
        os.utime(file, (seed, seed))
        opens(path, thorough=seed % 4 == 0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("kernel_details.csv", samples.kernel_csv().encode()),
        ("op_summary.csv", samples.kernel_csv().encode("utf-16")),
        ("kernel_details.csv.gz", gzip.compress(samples.kernel_csv().encode(), mtime=0)),
        ("op_statistic.csv", samples.totals_csv().encode()),
        ("a.pt.trace.json", samples.pytorch_trace(distributedInfo={"rank": 1, "world_size": 2}).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_lone_files(tmp_path, name, content):
    fuzz(tmp_path, tmp_path / name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (f"{OUTPUT}/trace_view.json", json.dumps(samples.trace_events())),
        (f"{OUTPUT}/kernel_details.csv", samples.kernel_csv()),
        (f"{OUTPUT}/memory_record.csv", samples.memory_csv()),
        (f"{OUTPUT}/operator_memory.csv", samples.allocations_csv()),
        (f"{OUTPUT}/communication.json", samples.communication_json()),
        ("profiler_info.json", samples.settings_json(1)),
        (
            "profiler_metadata.json",
            json.dumps({"parallel_group_info": {"g": {"global_ranks": [0, 1]}}, "ENV_VARIABLES": {"A": "1"}}),
        ),
    ],
    ids=lambda value: value[-20:] if value.endswith((".json", ".csv")) else "",
)
def test_the_files_of_a_capture(tmp_path, name, content):
    fuzz(tmp_path, samples.worker(tmp_path / "w_ascend_pt") / name, content.encode())


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_archives(tmp_path, kind):
    write(tmp_path / "from" / "run" / "kernel_details.csv", samples.kernel_csv())
    file = tmp_path / shutil.make_archive(tmp_path / "packed", kind, tmp_path / "from")
    fuzz(file, file, file.read_bytes())


def test_database_bytes(tmp_path):
    file = samples.database(tmp_path / "ascend_pytorch_profiler.db")
    fuzz(tmp_path, file, file.read_bytes())


def test_database_values_and_tables(tmp_path):
    file = samples.database(tmp_path / "ascend_pytorch_profiler.db")
    whole, opened = file.read_bytes(), 0
    with closing(sqlite3.connect(file)) as connection:
        columns = connection.execute(
            "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c"
        ).fetchall()
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        write(file, whole)
        for table, column in rng.sample(columns, 3):
            update = f"UPDATE {table} SET {column} = {rng.choice(WRONG_SQL)}"
            choices = [update, f"{update} WHERE rowid = 1", f"DELETE FROM {table}", f"DROP TABLE {table}"]
            with suppress(sqlite3.Error):
                alter(file, rng.choice([*choices, f"ALTER TABLE {table} RENAME COLUMN {column} TO other"]))
        opened += opens(file, thorough=seed % 4 == 0)
    assert opened
