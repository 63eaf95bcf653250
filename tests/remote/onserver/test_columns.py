"""Tables are packed by column for the way, and come back byte for byte."""

import sys
import zlib

from hypothesis import given
from hypothesis import strategies as st

from viewer.remote.onserver.columns import pack, unpack

TABLE = b"".join(b'Add,"""1,896;896""",%d.5\t,N/A\r\n' % number for number in range(500))


@given(st.binary(min_size=1) | st.text('ab,,"\n\r\1', min_size=1).map(str.encode))
def test_any_bytes_come_back(data):
    assert unpack(pack(data), len(data)) == data


@given(st.integers(0, 100), st.integers(1, 300))
def test_a_table_may_be_cut_anywhere(start, length):
    assert unpack(pack(TABLE[start : start + length]), length) == TABLE[start : start + length]


def test_a_real_table_takes_little_more_than_half_of_what_zlib_needs(captures):
    table = next(captures.glob("train-csv-only-cann83/*/*/kernel_details.csv")).read_bytes()

    packed = pack(table)

    assert len(packed) < 0.6 * len(zlib.compress(table, 3))
    assert unpack(packed, len(table)) == table


def test_a_server_without_lzma_packs_with_zlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "lzma", None)

    assert zlib.decompress(pack(TABLE)) == TABLE


def test_damage_gives_nothing():
    assert unpack(pack(TABLE)[:12] + bytes(100), len(TABLE)) == b""
