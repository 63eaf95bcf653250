"""Sizes, waiting and bandwidth of collectives, from communication.json or analysis.db."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from viewer.model.rows import Rows
from viewer.model.texts import Texts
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
_Figures = tuple[float, float]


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


def read_communication_json(path: Path) -> Rows | None:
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


def read_analysis_database(path: Path, progress: Progress) -> Rows | None:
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
) -> Rows | None:
    times = _by_texts(time_rows)
    if not times:
        return None
    links: dict[tuple[str, ...], dict[str, _Figures]] = {key: {} for key in sorted(times)}
    for (name, group, link), (size, bandwidth) in _by_texts(link_rows).items():
        if size > 0 and (name, group) in links:
            links[name, group][link] = size, bandwidth
    transit, wait = np.array([times[key] for key in links]).T
    sizes, bandwidths, main_links = zip(*map(_main_link, links.values()), strict=True)
    return Rows(
        {
            "name": Texts.of(name for name, _group in links),
            "group": Texts.of(group for _name, group in links),
            "size_bytes": (np.array(sizes) * _MEGABYTE).round(),
            "transit_ns": (transit * _MILLISECOND).round(),
            "wait_ns": (wait * _MILLISECOND).round(),
            "bandwidth_gb_s": bandwidths,
            "link": Texts.of(main_links),
        }
    )


def _main_link(links: dict[str, _Figures]) -> tuple[float, float, str]:
    """The size over all links, and the bandwidth and name of the one that carried most."""
    names = [name for name in links if name != _SUM_OF_LINKS or len(links) == 1]
    if not names:
        return math.nan, math.nan, ""
    names.sort(key=lambda name: -links[name][0])
    sizes, bandwidths = zip(*map(links.__getitem__, names), strict=True)
    return math.fsum(sizes), next(filter(math.isfinite, bandwidths), math.nan), names[0]


def _by_texts(rows: Sequence[tuple[object, ...]]) -> dict[tuple[str, ...], _Figures]:
    """Each row's two figures, by the texts before them, which the database repeats for every packet size."""
    figures: dict[tuple[str, ...], _Figures] = {}
    for *texts, first, second in rows:
        key = tuple(str(text).encode(errors="replace").decode() for text in texts)
        if key[0] != _SUM_OF_ALL and key not in figures:
            figures[key] = _amount(first), _amount(second)
    return figures


def _amount(value: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 <= (number := float(value)) <= 1e12:
            return number
    return math.nan
