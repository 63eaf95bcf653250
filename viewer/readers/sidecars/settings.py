"""How a rank was profiled: profiler_info.json, profiler_metadata.json and the head of a PyTorch trace."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from viewer.model.arrays import Span
from viewer.model.rank import RankInfo

_LARGEST_RANK = 10**6
_LONGEST_PROFILE_NS = 7 * 24 * 3600 * 10**9
_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_VERSION_KEYS = {"torch_npu": "torch_npu_version", "cann": "cann_version", "vllm": "vllm_version"}
_ABSENT = object()
_SECRET = re.compile("key|token|secret|passw|credential", re.IGNORECASE)


def rank_number(settings: Mapping[str, Any]) -> int | None:
    for keys in (["rank_id"], ["distributedInfo", "rank"], ["distributed_args", "rank"]):
        if (number := _whole(_at(settings, *keys), _LARGEST_RANK)) is not None:
            return number
    return None


def world_size(settings: Mapping[str, Any]) -> int | None:
    for section in ("distributedInfo", "distributed_args"):
        if size := _whole(_at(settings, section, "world_size"), _LARGEST_RANK):
            return size
    members = [
        _at(group, "global_ranks") for group in _mapping(_at(settings, "parallel_group_info")).values()
    ]
    listed = ({_whole(rank, _LARGEST_RANK) for rank in group} for group in members if isinstance(group, list))
    groups = [ranks for group in listed if (ranks := sorted(rank for rank in group if rank is not None))]
    if not groups:
        return None
    # A rank lists only its own groups, and like groups tile the world: [0, 8] is one of eight pairs.
    block = max(len(ranks) * step if (step := _stride(ranks)) else 1 for ranks in groups)
    return math.ceil((max(ranks[-1] for ranks in groups) + 1) / block) * block


def _stride(ranks: list[int]) -> int:
    """0 unless the ranks are evenly spaced."""
    steps = {later - earlier for earlier, later in pairwise(ranks)}
    return steps.pop() if len(steps) == 1 else 0


def profiled_period(settings: Mapping[str, Any]) -> Span | None:
    end = _whole(_at(settings, "end_info", "collectionTimeEnd"))
    started = _whole(_at(settings, "start_info", "start_monotonic"))
    stopped = _whole(_at(settings, "end_info", "MonotonicTimeEnd"))
    if not end:
        return None
    length = stopped - started if started and stopped else 0
    return Span(end - (length if 0 < length < _LONGEST_PROFILE_NS else 0), end)


def described(info: RankInfo, settings: Mapping[str, Any]) -> RankInfo:
    """`info`, with all that the settings say."""
    common = _at(settings, "config", "common_config") or settings
    experimental = _at(settings, "config", "experimental_config")
    stacks = [_truth(_at(common, key)) for key in ("with_stack", "with_modules")]
    threshold = _at(experimental, "_gc_detect_threshold", missing=_ABSENT)
    versions = {name: _text(_at(settings, key)) for name, key in _VERSION_KEYS.items()}
    environment = _mapping(_at(settings, "ENV_VARIABLES"))
    said: dict[str, Any] = {
        "world_size": world_size(settings),
        "host": _text(_at(settings, "host_name")),
        "level": _text(_at(experimental, "_profiler_level")),
        "with_stack": any(stacks) if stacks != [None, None] else None,
        "record_shapes": _truth(_at(common, "record_shapes")),
        "profile_memory": _truth(_at(common, "profile_memory")),
        "records_gc": None if threshold is _ABSENT else threshold is not None,
        "versions": {**info.versions, **{name: text for name, text in versions.items() if text}},
        "environment": {
            **info.environment,
            **{
                key: text
                for key, value in environment.items()
                if (text := _text(value)) and not _SECRET.search(key)
            },
        },
        "simulated": _truth(_at(settings, "simulated")),
    }
    return replace(info, **{name: value for name, value in said.items() if value is not None})


def _at(content: object, *keys: str, missing: object = None) -> Any:
    """The value under nested keys, whatever their letter case and word separators."""
    for key in keys:
        found = (value for name, value in _mapping(content).items() if _bare(name) == _bare(key))
        content = next(found, missing)
    return content


def _bare(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()


def _mapping(content: object) -> Mapping[str, Any]:
    """The profiler's `add_metadata`, and the database, keep objects as JSON text."""
    if isinstance(content, str):
        with suppress(ValueError, RecursionError):
            content = json.loads(content)
    return content if isinstance(content, Mapping) else {}


def _whole(value: object, limit: int = 2**62) -> int | None:
    match = re.fullmatch(r"([0-9]{1,19})(\.0*)?", _text(value) or "")
    return int(match[1]) if match and int(match[1]) < limit else None


def _truth(value: object) -> bool | None:
    return _TRUTH.get((_text(value) or "").lower())


def _text(value: object) -> str | None:
    if not isinstance(value, str | int | float):
        return None
    return str(value).strip().encode(errors="replace").decode() or None
