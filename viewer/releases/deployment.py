"""What a launch line amounts to, once its release has filled in the defaults."""

import math
import re
from typing import Any

from viewer.releases import features
from viewer.releases.launch import whole_number, words_of
from viewer.releases.line import Line

_MOST_SIZE = 2**16  # a line that asks for more is mistyped, and must not cost us memory


def model_name(line: Line) -> str:
    return line.options.get("--model") or line.model


def is_pooling(line: Line) -> bool:
    kinds = f"{line.value(features.RUNNER)} {line.value(features.CONVERSION)}"
    return "pooling" in line.model_traits or bool(re.search("pooling|embed|classify|score|reward", kinds))


def speculation(line: Line) -> dict[str, Any] | None:
    config = line.value(features.SPECULATION)
    return None if config is None else config if isinstance(config, dict) else {}


def tokens_per_request(line: Line) -> int:
    """In a decode step: its own token, and the drafts."""
    config = speculation(line)
    return 1 if config is None else 1 + (whole_number(config.get("num_speculative_tokens")) or 1)


def api_servers(line: Line) -> int:
    """From vllm/entrypoints/cli/serve.py."""
    if (given := line.number(features.API_SERVERS)) is not None:
        return given
    balanced_outside = ("--data-parallel-external-lb", "--data-parallel-multi-port-external-lb")
    if line.release.lacks(features.API_SERVER_FOR_EACH_ENGINE) or "--data-parallel-rank" in line.options:
        return 1
    if any(map(line.at, balanced_outside)):
        return 1
    if line.at("--data-parallel-hybrid-lb") or "--data-parallel-start-rank" in line.options:
        return whole_number(line.at("--data-parallel-size-local")) or 1
    return line.number(features.DATA_PARALLEL) or 1


def optimisation_level(line: Line) -> int | None:
    typed = next((int(name[2]) for name in line.options if re.fullmatch(r"-O\d", name)), None)
    return line.number(features.OPTIMISATION) if typed is None else typed


def graph_mode(line: Line) -> str:
    """The cudagraph_mode in effect: NONE for eager. Of an unknown release, the least that it does."""
    mode = str(line.given(features.GRAPH_MODE) or "").upper()
    uncompiled = optimisation_level(line) == 0 or str(line.given(features.COMPILATION)) in ("0", "NONE")
    if line.is_on(features.EAGER) or line.is_on(features.TORCHAIR) or (uncompiled and not mode):
        return "NONE"
    mode = mode or ("PIECEWISE" if optimisation_level(line) == 1 else line.value(features.GRAPH_MODE))
    if mode == "FULL" and line.release.lacks(features.FULL_GRAPHS_FOR_PREFILL):
        return "NONE"
    made_piecewise = mode == "FULL_AND_PIECEWISE" and line.release.lacks(features.FULL_AND_PIECEWISE_GRAPHS)
    if made_piecewise or (mode != "NONE" and is_pooling(line)):
        return "PIECEWISE"
    return str(mode or "PIECEWISE")


def has_graphs(line: Line) -> bool:
    return graph_mode(line) != "NONE"


def has_full_graphs(line: Line) -> bool:
    return graph_mode(line).startswith("FULL")


def listed_sizes(line: Line) -> list[int] | None:
    """The sizes that the line itself lists."""
    place = line.place_of(features.GRAPH_SIZES)
    if place is None:
        return None
    items = line.at(place) if "." in place else words_of(place, line.options.get(place, ""))
    sizes = (
        sorted({size for item in items if (size := whole_number(item))}) if isinstance(items, list) else []
    )
    is_ceiling = place == "--cuda-graph-sizes" and line.release.may_have(features.LEGACY_GRAPH_SIZES)
    return usual_sizes(line, sizes[0]) if is_ceiling and len(sizes) == 1 else sizes


def usual_sizes(line: Line, most: int) -> list[int]:
    """From VllmConfig._set_cudagraph_sizes."""
    wide = 8 if line.release.has(features.LEGACY_GRAPH_SIZES) else 16
    sizes = (1, 2, 4, *range(8, 256, 8), *range(256, min(most, _MOST_SIZE) + 1, wide))
    return [size for size in sizes if size <= most]


def asked_sizes(line: Line) -> list[int]:
    """The listed sizes, else the default ones. Of an unknown release, the most that any has."""
    budget = line.number(features.TOKEN_BUDGET) or _MOST_SIZE
    if (listed := listed_sizes(line)) is not None:
        return [size for size in listed if size <= budget]
    if largest := line.number(features.LARGEST_GRAPH):
        return usual_sizes(line, min(largest, budget))
    batch = line.number(features.BATCH_LIMIT) or _MOST_SIZE
    batch *= 1 if line.release.has(features.LEGACY_GRAPH_SIZES) else tokens_per_request(line)
    batch *= 1 if line.release.has(features.GRAPH_SIZES_END_AT_BATCH) else 2
    most = min(batch, features.MOST_DEFAULT_GRAPH_SIZE, budget)
    return sorted(
        {*usual_sizes(line, most), *([most] if line.release.has(features.FULL_BATCH_HAS_GRAPH) else [])}
    )


def size_unit(line: Line) -> int:
    """A full graph holds whole requests, and FlashComm1 cuts a batch evenly among the devices."""
    devices = line.number(features.TENSOR_PARALLEL) if line.is_on(features.FLASHCOMM) else 1
    return math.lcm(tokens_per_request(line) if has_full_graphs(line) else 1, devices or 1)


def graph_sizes(line: Line) -> list[int]:
    """The sizes in tokens that get a graph. From adjust_cudagraph_sizes_for_spec_decode, and the platform."""
    sizes = asked_sizes(line) if has_graphs(line) else []
    if line.is_on(features.FLASHCOMM):
        sizes = [size for size in sizes if size % (line.number(features.TENSOR_PARALLEL) or 1) == 0]
    unit = tokens_per_request(line) if has_full_graphs(line) else 1
    return sorted({rounded for size in sizes if (rounded := round_up(size, unit)) <= sizes[-1]})


def round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def has_worker_processes(line: Line) -> bool:
    """Unless told otherwise, vLLM runs the worker in the engine's process when there is only one."""
    if backend := line.value(features.EXECUTOR):
        return backend in ("mp", "ray")
    return any(
        (line.number(size) or 1) > 1 for size in (features.TENSOR_PARALLEL, features.PIPELINE_PARALLEL)
    )
