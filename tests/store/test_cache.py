import json
import os
import random
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.tables import assert_same_rows
from viewer.model.arrays import Span
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows
from viewer.model.slices import Lane, LaneKind
from viewer.model.texts import Texts
from viewer.store import cache, packing
from viewer.support.notice import Notice


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "profiles"


def intervals(count=100):
    return Intervals(np.arange(count) * 2, np.arange(count) * 2 + 1)


def test_values_come_back_with_their_types():
    value = {
        "lane": Lane(LaneKind.DEVICE, "流 \udcff", 2, (0, 5)),
        "span": Span(2**62, 2**62 + 1),
        "notices": (Notice("{count} left", count=3),),
        7: [None, True, 1.5, ["plain", "x"], {}],
    }
    assert cache.store("key", value)
    assert repr(cache.load("key", dict)) == repr(value)


@pytest.mark.parametrize("rows", [slice(None), slice(0), slice(None, None, -1)])
def test_tables_come_back_equal(rows):
    table = Rows(
        {
            "start_ns": [2**62, -1, 3],
            "ratio": np.array([0.5, np.nan, 1], np.float32),
            "inferred": [True, False, True],
            "type": Texts.of(["MatMul", "", "算子"]),
            "name": ["a", "", "c"],
        }
    )[rows]
    cache.store("key", table)
    assert_same_rows(cache.load("key", Rows), table)


def test_arrays_are_mapped_and_changing_them_spares_the_file():
    cache.store("key", intervals())
    loaded = cache.load("key", Intervals)
    assert loaded.total == 100
    assert not loaded.start.flags.owndata
    loaded.start[:] = 0
    assert cache.load("key", Intervals).start[1] == 2


def test_any_damage_is_a_miss(entries):
    cache.store("key", intervals())
    (entry,) = entries.iterdir()
    sound, chance = entry.read_bytes(), random.Random(1)
    for position in [*range(24), *chance.sample(range(len(sound)), 60)]:
        flipped = bytearray(sound)
        flipped[position] ^= 0x10
        for damaged in (flipped, sound[:position]):
            entry.write_bytes(damaged)
            assert cache.load("key", Intervals) is None


@pytest.mark.parametrize(
    "outline",
    [
        ["record", "subprocess:Popen", ["whoami"]],
        ["record", "viewer.store.cache:Path", []],
        ["record", "viewer.support.notice:Notice", []],
        ["tuple", "viewer.store.cache:store", ["plain", []]],
        ["enum", "this:anything", "A"],
        ["array", "|O", [1], 0],
    ],
)
def test_an_entry_can_name_only_our_data_classes(entries, outline):
    body = json.dumps(outline).encode()
    entries.mkdir(parents=True)
    head = packing._HEAD.pack(packing._MAGIC, len(body), zlib.crc32(body + bytes(8)))
    (entries / "key.columns").write_bytes(head + body + bytes(8))
    assert cache.load("key", object) is None
    assert "this" not in sys.modules


def test_the_key_follows_content_even_when_size_and_time_stay(tmp_path):
    path = tmp_path / "trace.json"
    path.write_text("[1]")
    before, status = cache.cache_key([path], "rank 0"), path.stat()
    assert cache.cache_key([path], "rank 0") == before != cache.cache_key([path], "rank 1")
    path.write_text("[2]")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert cache.cache_key([path], "rank 0") != before


@pytest.mark.parametrize("frozen", [False, True])
def test_the_key_follows_the_code(tmp_path, monkeypatch, frozen):
    code = tmp_path / ("app.exe" if frozen else "analysis/gaps.py")
    code.parent.mkdir(exist_ok=True)
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "store" / "cache.py"))
    monkeypatch.setattr(cache, "_code_identity", cache._code_identity.__wrapped__)
    monkeypatch.setattr(sys, "frozen", frozen, raising=False)
    monkeypatch.setattr(sys, "executable", str(code))
    keys = set()
    for text in ("old", "new"):
        code.write_text(text)
        keys.add(cache.cache_key([], ""))
    assert len(keys) == 2


def test_the_least_recently_used_go_first(entries, monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "1")
    for age, key in enumerate(("used again", "forgotten")):
        cache.store(key, intervals(25_000))
        os.utime(entries / f"{key}.columns", (age, age))
    (entries / ".abandoned.tmp").touch()
    os.utime(entries / ".abandoned.tmp", (0, 0))
    cache.load("used again", Intervals)
    cache.store("new", intervals(25_000))
    assert sorted(path.stem for path in entries.iterdir()) == ["new", "used again"]
    cache.store("over the limit", intervals(100_000))
    assert cache.load("over the limit", Intervals).total == 100_000


def test_readers_never_see_half_an_entry(entries):
    value = intervals(50_000)

    def store_and_load(_number):
        cache.store("key", value)
        return cache.load("key", Intervals).total

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(store_and_load, range(24))) == {50_000}
    assert len(list(entries.iterdir())) == 1


def test_clearing_leaves_other_folders_alone(entries):
    assert cache.clear_cache() == 0
    cache.store("key", intervals())
    size = (entries / "key.columns").stat().st_size
    (entries.parent / "demo").mkdir()
    assert cache.clear_cache() == size
    assert cache.load("key", Intervals) is None
    assert (entries.parent / "demo").exists()
