"""The changes that advice makes to a launch line. Each brings along what it needs in order to start."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from viewer.releases import deployment, features
from viewer.releases.conflicts import conflicts, schedules_async
from viewer.releases.line import Line, Refused
from viewer.releases.version import Option

# Each graph takes streams, of which a device has few.
_MOST_NEW_SIZES = 4
_API_SERVERS = 4
_MAX_PIXELS = 401_408


@dataclass(frozen=True)
class Edit:
    name: str  # a key of EDITS
    value: int | tuple[int, ...] | None = None  # a limit, a mode, or batch sizes in tokens


def apply_edit(line: Line, edit: Edit) -> Line | None:
    """The same line if it has the edit already. None if its release ignores it, or it adds a conflict."""
    try:
        changed = EDITS[edit.name](line, edit.value)
    except Refused:
        return None
    return changed if set(conflicts(changed)) <= set(conflicts(line)) else None


def apply_edits(line: Line, edits: Iterable[Edit]) -> tuple[Line, tuple[Edit, ...]]:
    """The new line, and the edits that it holds. Of two that clash, the earlier stays."""
    held = []
    for edit in dict.fromkeys(edits):
        if (changed := apply_edit(line, edit)) is not None:
            line = changed
            held.append(edit)
    return line, tuple(held)


def _turn_on(option: Option, value: object = True) -> Callable[[Line, Any], Line]:
    return lambda line, _value: line if line.is_on(option) else line.with_value(option, value)


def _set(option: Option, value: object) -> Callable[[Line, Any], Line]:
    return lambda line, _value: _with(line, option, value)


def _with(line: Line, option: Option, value: object) -> Line:
    return line if str(line.value(option)) == str(value) else line.with_value(option, value)


def _leave_eager(line: Line) -> Line:
    line = line.without(features.EAGER) if line.is_on(features.EAGER) else line
    if line.number(features.TASK_QUEUE) == 2:
        line = line.with_value(features.TASK_QUEUE, 1)
    return _with(line, features.LAUNCH_BLOCKING, 0)


def _full_graphs(line: Line, sizes: tuple[int, ...] | None) -> Line:
    if line.release.lacks(features.FULL_DECODE_GRAPHS) or deployment.is_pooling(line):
        raise Refused
    if line.known and deployment.has_full_graphs(line):
        return line
    # Under speculation a full graph needs whole requests, so the largest size may fall away.
    working = min(max(deployment.graph_sizes(line), default=0), _full_batch(line))
    line = _leave_eager(line)
    if not (line.given(features.GRAPH_MODE) and deployment.has_full_graphs(line)):
        line = line.with_value(features.GRAPH_MODE, "FULL_DECODE_ONLY")
    return _with_graphs_for_batches(line, (*(sizes or ()), working))


def _piecewise_graphs(line: Line, sizes: tuple[int, ...] | None) -> Line:
    if deployment.has_graphs(line):
        return line
    line = _leave_eager(line)
    if deployment.is_pooling(line) and line.given(features.GRAPH_MODE):
        line = line.with_value(features.GRAPH_MODE, "PIECEWISE")
    for option in (features.GRAPH_MODE, features.COMPILATION):
        line = line if deployment.has_graphs(line) else line.without(option)
    if not deployment.has_graphs(line):
        raise Refused
    return _with_graphs_for_batches(line, sizes)


def _with_graphs_for_batches(line: Line, seen: tuple[int, ...] | None) -> Line:
    """Default sizes can end just below a full batch, which would then still run eagerly."""
    if not line.known:
        return line
    full = _full_batch(line)
    is_ours = deployment.listed_sizes(line) is None and not line.given(features.LARGEST_GRAPH)
    return _cover(
        line, [*(seen or ()), *([full] if is_ours and full <= features.MOST_DEFAULT_GRAPH_SIZE else [])]
    )


def _graph_sizes(line: Line, missed: tuple[int, ...] | None) -> Line:
    if not line.known or not missed or not deployment.has_graphs(line):
        raise Refused
    if max(missed) <= max(deployment.graph_sizes(line), default=0):
        return line
    full = _full_batch(line)
    return _cover(line, [*missed, *([full] if full <= 2 * max(missed) else [])])


def _more_graph_sizes(line: Line, batches: tuple[int, ...]) -> Line:
    """Adds sizes between those that are captured, so that these batches need no padding."""
    sizes = deployment.listed_sizes(line) or deployment.asked_sizes(line)
    if not line.known or not deployment.has_graphs(line) or not sizes:
        raise Refused
    rounded = {deployment.round_up(batch, deployment.size_unit(line)) for batch in batches}
    new = {size for size in rounded if size < max(sizes)} - set(sizes)
    return line.with_value(features.GRAPH_SIZES, sorted({*sizes, *new})) if new else line


def _full_batch(line: Line) -> int:
    return (line.number(features.BATCH_LIMIT) or 0) * deployment.tokens_per_request(line)


def _cover(line: Line, batches: Iterable[int]) -> Line:
    """Adds sizes for the batches above the largest graph. A batch below it is padded to the next one."""
    unit, largest = deployment.size_unit(line), max(deployment.graph_sizes(line), default=0)
    budget = line.number(features.TOKEN_BUDGET) or 0
    rounded = {deployment.round_up(batch, unit) for batch in batches if batch > largest}
    new = sorted(size for size in rounded if size <= budget)
    if not new:
        return line
    stride = deployment.round_up(len(new), _MOST_NEW_SIZES) // _MOST_NEW_SIZES
    sizes = sorted({*(deployment.listed_sizes(line) or deployment.asked_sizes(line)), *new[::-stride]})
    if line.given(features.LARGEST_GRAPH):
        line = line.with_value(features.LARGEST_GRAPH, max(size for size in sizes if size <= budget))
    return line.with_value(features.GRAPH_SIZES, sizes)


def _batch_limit(line: Line, wanted: int) -> Line:
    """The new limit lies on a captured size."""
    each, old = deployment.tokens_per_request(line), line.number(features.BATCH_LIMIT) or 0
    if line.given(features.BATCH_LIMIT) and old >= wanted:
        return line
    captured = [size // each for size in deployment.graph_sizes(line) if size % each == 0]
    usual = deployment.usual_sizes(line, (line.number(features.TOKEN_BUDGET) or 0) // each)
    usual = [limit for limit in usual if limit * each % deployment.size_unit(line) == 0]
    near = [limit for limit in captured if wanted <= limit <= 2 * wanted]
    limit = min(near or [limit for limit in usual if limit >= wanted] or usual[-1:] or [0])
    if limit <= (old if line.known else 0):
        raise Refused
    return with_batch_limit(line, limit)


def with_batch_limit(line: Line, limit: int) -> Line:
    """Exactly that limit, with graphs up to it."""
    each, usual = deployment.tokens_per_request(line), deployment.usual_sizes(line, limit)
    line = line.with_value(features.BATCH_LIMIT, limit)
    if not line.known or not deployment.has_graphs(line):
        return line
    line = _cover(line, [step * each for step in {*usual, limit}])
    if limit * each not in deployment.graph_sizes(line):  # between two that lie far apart
        listed = deployment.listed_sizes(line) or deployment.asked_sizes(line)
        line = line.with_value(features.GRAPH_SIZES, sorted({*listed, limit * each}))
    return line


def _token_budget(line: Line, wanted: int) -> Line:
    is_enough = line.known and (line.number(features.TOKEN_BUDGET) or 0) >= wanted
    return line if is_enough else line.with_value(features.TOKEN_BUDGET, wanted)


def _async_scheduling(line: Line, _value: None) -> Line:
    is_on = schedules_async(line)
    if is_on or (is_on is None and line.release.has(features.ASYNC_BY_DEFAULT)):
        return line
    if deployment.is_pooling(line):  # vLLM turns it off for these, as it slows them
        raise Refused
    return line.with_value(features.ASYNC, True)


def _task_queue(line: Line, level: int) -> Line:
    return (
        line if (line.number(features.TASK_QUEUE) or 0) >= level else _with(line, features.TASK_QUEUE, level)
    )


def _cpu_binding(line: Line, _value: None) -> Line:
    if line.release.may_have(features.NO_CPU_BINDING):
        raise Refused
    return _turn_on(features.CPU_BINDING)(line, None)


def _use_v1(line: Line, _value: None) -> Line:
    line = _with(line, features.USE_V1, 1)
    return apply_edit(line, Edit("piecewise_graphs")) or line


def _api_servers(line: Line, _value: None) -> Line:
    is_enough = deployment.api_servers(line) >= _API_SERVERS
    return line if is_enough else line.with_value(features.API_SERVERS, _API_SERVERS)


def _max_pixels(line: Line, _value: None) -> Line:
    is_capped = 0 < (line.number(features.MAX_PIXELS) or 0) <= _MAX_PIXELS
    return line if is_capped else line.with_value(features.MAX_PIXELS, _MAX_PIXELS)


def _media_cache(line: Line, _value: None) -> Line:
    line = line.without(features.MEDIA_CACHE_OFF) if line.is_on(features.MEDIA_CACHE_OFF) else line
    is_off = line.given(features.MEDIA_CACHE) == 0
    return (
        line.with_value(features.MEDIA_CACHE, features.MEDIA_CACHE.default_in(line.release))
        if is_off
        else line
    )


def _flashcomm(line: Line, _value: None) -> Line:
    """It drops the sizes that the devices cannot share evenly, which may be the largest."""
    changed = _turn_on(features.FLASHCOMM)(line, None)
    return _cover(changed, deployment.graph_sizes(line)[-1:])


def _nz_weights(line: Line, mode: int) -> Line:
    mode = mode if line.release.has(features.NZ_FOR_FLOATS_IS_MODE_2) else 1
    return (
        line
        if (line.number(features.NZ_WEIGHTS) or 0) >= mode
        else line.with_value(features.NZ_WEIGHTS, mode)
    )


def _mtp(line: Line, _value: None) -> Line:
    name = deployment.model_name(line).lower()
    if deployment.speculation(line) is not None:
        return line
    if not any(
        re.search(model, name) and line.release.has(where) for model, where in features.MTP_MODELS.items()
    ):
        raise Refused
    method = "mtp" if line.release.has(features.MTP_IS_ONE_METHOD) else "deepseek_mtp"
    changed = with_speculation(line, method)
    if not deployment.has_graphs(line):
        return changed
    # Each request now takes two tokens of a graph.
    return _cover(changed, [min(2 * max(deployment.graph_sizes(line), default=0), _full_batch(changed))])


def with_speculation(line: Line, method: str) -> Line:
    return line.with_value(features.SPECULATION, {"method": method, "num_speculative_tokens": 1})


EDITS: dict[str, Callable[[Line, Any], Line]] = {
    "full_graphs": _full_graphs,
    "piecewise_graphs": _piecewise_graphs,
    "graph_sizes": _graph_sizes,
    "more_graph_sizes": _more_graph_sizes,
    "use_v1": _use_v1,
    "async_scheduling": _async_scheduling,
    "launch_blocking_off": _set(features.LAUNCH_BLOCKING, 0),
    "task_queue": _task_queue,
    "cpu_binding": _cpu_binding,
    "cpu_affinity": _turn_on(features.CPU_AFFINITY, 1),
    "batch_limit": _batch_limit,
    "token_budget": _token_budget,
    "api_servers": _api_servers,
    "max_pixels": _max_pixels,
    "media_cache": _media_cache,
    "encoder_data_parallel": _set(features.ENCODER_PARALLEL, "data"),
    "vector_collectives": _set(features.COLLECTIVES, "AIV"),
    "flashcomm": _flashcomm,
    "fused_mc2": _turn_on(features.FUSED_MC2, 1),
    "shared_expert_overlap": _turn_on(features.SHARED_EXPERT_OVERLAP),
    "balance_scheduling": _turn_on(features.BALANCE_SCHEDULING),
    "nz_weights": _nz_weights,
    "mtp": _mtp,
}
