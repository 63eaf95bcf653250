"""Reading a table's pages gives what SQLite's own queries give, or leaves the table to them."""

import random
import sqlite3
from contextlib import closing

import pytest

from viewer.readers.database import pages
from viewer.readers.database.connection import open_database
from viewer.readers.database.tables import Database
from viewer.support.errors import ViewerError
from viewer.support.progress import Progress

COLUMNS = ("id", "startNs", "count", "value", "absent")
TABLE = "T (id INTEGER PRIMARY KEY, startNs TEXT, note TEXT, count INTEGER, value NUMERIC, depth INTEGER)"
TIME = 1_736_410_576_395_167_660


def write(path, script, rows=()):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(script)
        if rows:
            connection.executemany(f"INSERT INTO T VALUES ({', '.join('?' * len(rows[0]))})", rows)
    return path


def random_rows(seed, count):
    chance = random.Random(seed)

    def whole(bits):
        return chance.choice(
            [None, 0, 1, chance.getrandbits(chance.randint(1, bits)) * chance.choice([1, -1])]
        )

    def number(bits):
        return chance.choice([whole(bits), chance.uniform(-1e4, 1e4)])

    keys = {chance.getrandbits(chance.randint(1, 22)) for _row in range(count)}
    return [
        (key, str(TIME + chance.getrandbits(60)), "é" * chance.randint(0, 28), number(62), number(40), 1)
        for key in chance.sample(sorted(keys), len(keys))
    ]


def read(path):
    try:
        with open_database(path, Progress()) as database:
            rows = database.numbers("T", *COLUMNS, millionths="value")
            return {name: rows[name].tolist() for name in rows}, database.lost
    except ViewerError as error:
        return str(error)


@pytest.fixture
def read_only_by(monkeypatch):
    def decline(*_arguments):
        raise pages.UnusualRows

    def read_with(way, path):
        with monkeypatch.context() as patch:
            patch.setattr(Database, {"pages": "_from_queries", "queries": "_from_pages"}[way], decline)
            return read(path)

    return read_with


@pytest.mark.parametrize(("page_bytes", "count"), [(512, 3000), (4096, 1), (4096, 500), (65536, 3000)])
def test_every_kind_of_number_reads_the_same(tmp_path, read_only_by, monkeypatch, page_bytes, count):
    monkeypatch.setattr(pages, "_BYTES_AT_ONCE", 1 << 16)
    rows = random_rows(count, count)
    path = write(tmp_path / "a.db", f"PRAGMA page_size = {page_bytes}; CREATE TABLE {TABLE}", rows)
    write(path, "DELETE FROM T WHERE id % 7 = 3 AND id > (SELECT min(id) FROM T)")
    columns, lost = read_only_by("pages", path)
    assert (columns, lost) == read_only_by("queries", path)
    assert columns["startNs"][0] == int(min(rows)[1])


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE T (count)",
        "CREATE TABLE T (id INT PRIMARY KEY); INSERT INTO T VALUES (7), (5)",
        "CREATE TABLE T (id INTEGER PRIMARY KEY DESC); INSERT INTO T VALUES (7), (5)",
        "CREATE TABLE T (id INTEGER PRIMARY KEY) WITHOUT ROWID; INSERT INTO T VALUES (7)",
        "CREATE TABLE T (id INTEGER PRIMARY KEY); INSERT INTO T VALUES (-7), (5), (1 << 60)",
        "CREATE TABLE T (value INTEGER PRIMARY KEY); INSERT INTO T VALUES (7)",
        "CREATE TABLE T (id); INSERT INTO T VALUES (2); ALTER TABLE T ADD count DEFAULT 9",
        "CREATE TABLE T (id, twice AS (id * 2), count, depth); INSERT INTO T VALUES (2, 3, 4)",
        "CREATE TABLE T (note, count); INSERT INTO T VALUES (zeroblob(100), 2)",
        "CREATE TABLE T (count, note); INSERT INTO T VALUES (2, zeroblob(9000))",
        "CREATE TABLE T (count, value); INSERT INTO T VALUES (1e30, 1e15), (-1e999, 2)",
        "CREATE TABLE T (count REAL, value REAL); INSERT INTO T VALUES (3, 4), (1 << 60, 0.5)",
        "CREATE TABLE T (startNs); INSERT INTO T VALUES ('12'), ('N/A'), (x'3132'), (NULL)",
        "CREATE TABLE T (startNs); INSERT INTO T VALUES ('9999999999999999999')",
        "CREATE TABLE T (startNs); INSERT INTO T VALUES ('1736410576395167.66')",
        f"PRAGMA encoding = 'UTF-16le'; CREATE TABLE T (startNs); INSERT INTO T VALUES ('{TIME}')",
    ],
)
def test_an_unusual_table_reads_as_sqlite_has_it(tmp_path, read_only_by, script):
    path = write(tmp_path / "a.db", script)
    assert read(path) == read_only_by("queries", path)


def test_damaged_pages_read_as_sqlite_has_them(tmp_path, read_only_by):
    rows = [(key, *row[1:]) for key, row in enumerate(random_rows(1, 60))]
    path = write(tmp_path / "a.db", f"PRAGMA page_size = 512; CREATE TABLE {TABLE}", rows)
    sound, chance = path.read_bytes(), random.Random(2)
    for _trial in range(150):
        data = bytearray(sound)
        page = chance.randrange(1, len(data) // 512)
        data[512 * page + chance.randrange(chance.choice([24, 512]))] = chance.getrandbits(8)
        path.write_bytes(data)
        assert read(path) == read_only_by("queries", path)


def test_a_real_export_is_read_from_its_pages(captures):
    path = next((captures / "train-db-level1").rglob("ascend_pytorch_profiler_0.db"))
    with open_database(path, Progress()) as database:
        for table in ("PYTORCH_API", "CANN_API", "TASK", "TASK_PMU_INFO", "COMPUTE_TASK_INFO"):
            asked = table, tuple(sorted(database.columns(table))), "value"
            decoded, queried = database._from_pages(*asked), database._from_queries(*asked)
            assert [column.tolist() for column in decoded] == [column.tolist() for column in queried]
