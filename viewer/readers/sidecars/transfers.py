"""Sizes, waiting and bandwidth of collectives, from communication.json or analysis.db."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from viewer.readers.database.connection import open_database
from viewer.readers.database.losses import nothing_intact
from viewer.readers.text_files import damaged, parse_json_object, read_json_text
from viewer.support.progress import Progress

MAX_JSON_BYTES = 2 * 10**9
_MEGABYTE = 10**6
_MILLISECOND = 10**6
_SUM_OF_ALL = "Total Op Info"
# The vendor lists SDMA beside the links, as the sum of those within a server.
_SUM_OF_LINKS = "SDMA"
_KEYS = ["name", "group"]


class _Times(msgspec.Struct, gc=False):
    transit: float | None = msgspec.field(default=None, name="Transit Time(ms)")
    wait: float | None = msgspec.field(default=None, name="Wait Time(ms)")


class _Link(msgspec.Struct, gc=False):
    size: float | None = msgspec.field(default=None, name="Transit Size(MB)")
    bandwidth: float | None = msgspec.field(default=None, name="Bandwidth(GB/s)")


class _Collective(msgspec.Struct, gc=False):
    times: _Times = msgspec.field(name="Communication Time Info")
    links: dict[str, _Link] = msgspec.field(default_factory=dict, name="Communication Bandwidth Info")


_Steps = dict[str, dict[str, dict[str, _Collective]]]


def read_communication_json(path: Path) -> pd.DataFrame | None:
    steps = _decoded(path, read_json_text(path, MAX_JSON_BYTES))
    collectives = [
        (*key.partition("@")[::2], collective)
        for kinds in steps.values()
        for by_key in kinds.values()
        for key, collective in by_key.items()
    ]
    times = [(name, group, one.times.transit, one.times.wait) for name, group, one in collectives]
    links = [
        (name, group, kind, link.size, link.bandwidth)
        for name, group, one in collectives
        for kind, link in one.links.items()
        if link.size
    ]
    return _transfers(times, links)


def read_analysis_database(path: Path, progress: Progress) -> pd.DataFrame | None:
    with open_database(path, progress) as database:
        times = database.rows("CommAnalyzerTime", "hccl_op_name", "group_name", "transit_time", "wait_time")
        links = database.rows(
            "CommAnalyzerBandwidth",
            "hccl_op_name",
            "group_name",
            "transport_type",
            "transit_size",
            "bandwidth",
        )
        if not all(map(database.is_intact, ("CommAnalyzerTime", "CommAnalyzerBandwidth"))):
            raise nothing_intact(path)
    return _transfers(times, links)


def _decoded(path: Path, text: bytes) -> _Steps:
    with suppress(msgspec.MsgspecError, RecursionError):
        return msgspec.json.decode(text, type=_Steps)
    try:
        return msgspec.convert(parse_json_object(path, text), _Steps, strict=False)
    except msgspec.ValidationError as error:
        raise damaged(path, error) from error


def _transfers(
    time_rows: Sequence[tuple[object, ...]], link_rows: Sequence[tuple[object, ...]]
) -> pd.DataFrame | None:
    times = _frame(time_rows, _KEYS, ["transit", "wait"])
    if times.empty:
        return None
    links = _frame(link_rows, [*_KEYS, "link"], ["size", "bandwidth"])
    links = links[links["size"] > 0]
    alone = links.groupby(_KEYS)["link"].transform("size") == 1
    links = links[alone | (links["link"] != _SUM_OF_LINKS)].sort_values(
        "size", ascending=False, kind="stable"
    )
    main = links.groupby(_KEYS, as_index=False).agg({"size": "sum", "bandwidth": "first", "link": "first"})
    table = times.merge(main, on=_KEYS, how="left").sort_values(_KEYS, ignore_index=True)
    return pd.DataFrame(
        {
            "name": table["name"].astype("category"),
            "group": table["group"].astype("category"),
            "size_bytes": (table["size"] * _MEGABYTE).round(),
            "transit_ns": (table["transit"] * _MILLISECOND).round(),
            "wait_ns": (table["wait"] * _MILLISECOND).round(),
            "bandwidth_gb_s": table["bandwidth"],
            "link": table["link"].fillna("").astype("category"),
        }
    )


def _frame(rows: Sequence[tuple[object, ...]], texts: list[str], numbers: list[str]) -> pd.DataFrame:
    """One row for each distinct set of texts: the database repeats them for every packet size."""
    frame = pd.DataFrame(list(rows), columns=[*texts, *numbers], dtype=object)
    for name in texts:
        frame[name] = [str(value).encode(errors="replace").decode() for value in frame[name].tolist()]
        frame[name] = frame[name].astype(str)
    for name in numbers:
        values = pd.to_numeric(frame[name], errors="coerce").astype(np.float64)
        frame[name] = values.where(values.between(0, 1e12))
    return frame[frame["name"] != _SUM_OF_ALL].drop_duplicates(texts)
