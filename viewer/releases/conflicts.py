"""Which of the known conflicts a launch line has."""

import re
from collections.abc import Callable

from viewer.releases import deployment, features
from viewer.releases.line import Line
from viewer.releases.version import ASCEND, VLLM, Conflict, Option, Release, Version
from viewer.support.i18n import _

_PROJECTS = {ASCEND: "vllm-ascend", VLLM: "vLLM"}
_ADDITIONAL = "--additional-config."


def conflicts(line: Line) -> list[Conflict]:
    """Of an unknown release, those that any release has."""
    return [
        conflict
        for conflict in features.CONFLICTS
        if line.release.may_have(conflict.where)
        and all(TRAITS[name](line) for name in conflict.traits.split())
    ]


def async_conflict(line: Line) -> Conflict | None:
    """What rules async scheduling out. By default vLLM then goes without it; asked for, it fails to start."""
    asked = line.with_place("--async-scheduling", True)
    return next((conflict for conflict in conflicts(asked) if "async" in conflict.traits.split()), None)


def schedules_async(line: Line) -> bool | None:
    if (given := line.given(features.ASYNC)) is not None:
        return bool(given)
    if line.release.lacks(features.ASYNC_BY_DEFAULT) and line.known:
        return False
    if not line.known or line.release.version() is None:
        return None
    return not async_conflict(line) and not deployment.is_pooling(line)


def newer_release_note(release: Release) -> str:
    for project, name in _PROJECTS.items():
        version, newest = Version.parse(release.versions.get(project)), features.NEWEST_CHECKED[project]
        if version and version[:2] > newest[:2]:
            return _(
                "{project} {version} is newer than the last release whose options are known here ({newest}). "
                "Check the advice against its release notes."
            ).format(
                project=name,
                version=f"{version.major}.{version.minor}",
                newest=f"{newest.major}.{newest.minor}",
            )
    return ""


def _on(option: Option) -> Callable[[Line], object]:
    return lambda line: line.is_on(option)


def _count(line: Line, option: Option) -> int:
    return line.number(option) or 1


def _drafter(line: Line) -> str:
    config = deployment.speculation(line) or {}
    return str(config.get("method") or config.get("model")).lower()


def _has_unpadded_drafts(line: Line) -> bool:
    config = deployment.speculation(line)
    return config is not None and bool(
        config.get("disable_padded_drafter_batch")
        or not re.search("eagle|mtp|dflash|ngram_gpu", _drafter(line))
    )


def _has_first_ray_executor(line: Line) -> bool:
    is_default = line.release.has(features.RAY_V2_BY_DEFAULT)
    is_second = line.variables.get("VLLM_USE_RAY_V2_EXECUTOR_BACKEND", "1" if is_default else "0") != "0"
    backend = line.value(features.EXECUTOR) or line.at("--data-parallel-backend")
    return backend == "ray" and not is_second


def _largest_size_differs(line: Line) -> bool:
    largest = line.number(features.LARGEST_GRAPH)
    listed = deployment.listed_sizes(line) and deployment.asked_sizes(line)
    return bool(largest and listed and listed[-1] != largest)


def _has_own_scheduler(line: Line) -> bool:
    return any(
        line.at(f"{_ADDITIONAL}{group}{name}.enabled")
        for group in ("", "scheduler_config.")
        for name in ("profiling_chunk_config", "dyntra_lb_config")
    )


TRAITS: dict[str, Callable[[Line], object]] = {
    "graphs": lambda line: line.known and deployment.has_graphs(line),
    "full_mode": lambda line: (
        str(line.given(features.GRAPH_MODE)).upper().startswith("FULL") and not line.is_on(features.EAGER)
    ),
    "torchair": _on(features.TORCHAIR),
    "no_torchair": lambda line: not line.is_on(features.TORCHAIR),
    "largest_size_differs": _largest_size_differs,
    "no_size_fits": lambda line: not deployment.graph_sizes(line),
    "task_queue_2": lambda line: line.number(features.TASK_QUEUE) == 2,
    "launch_blocking": _on(features.LAUNCH_BLOCKING),
    "async": lambda line: line.given(features.ASYNC),
    "speculation": lambda line: deployment.speculation(line) is not None,
    "unpadded_drafts": _has_unpadded_drafts,
    "mtp": lambda line: "mtp" in _drafter(line),
    "pipeline": lambda line: line.number(features.PIPELINE_PARALLEL) != 1,
    "first_ray_executor": _has_first_ray_executor,
    "decodes": lambda line: line.value(features.KV_ROLE) != "kv_producer",
    "disaggregated": lambda line: line.value(features.KV_ROLE) in ("kv_producer", "kv_consumer"),
    "tokens_below_batch": lambda line: (
        (budget := line.number(features.TOKEN_BUDGET)) and budget < _count(line, features.BATCH_LIMIT)
    ),
    "api_servers": lambda line: _count(line, features.API_SERVERS) > 1,
    "headless": lambda line: line.at("--headless"),
    "lora_updating": lambda line: (
        line.variables.get("VLLM_ALLOW_RUNTIME_LORA_UPDATING", "").strip().lower() in ("1", "true")
    ),
    "one_device": lambda line: _count(line, features.TENSOR_PARALLEL) == 1,
    "one_engine": lambda line: _count(line, features.DATA_PARALLEL) == 1,
    "over_32_ranks": lambda line: (
        _count(line, features.TENSOR_PARALLEL) * _count(line, features.DATA_PARALLEL) > 32
    ),
    "no_expert_parallel": lambda line: not line.is_on(features.EXPERT_PARALLEL),
    "flashcomm": _on(features.FLASHCOMM),
    "fused_mc2": lambda line: line.number(features.FUSED_MC2) == 1,
    "hierarchical_mc2": lambda line: line.at(f"{_ADDITIONAL}enable_mc2_hierarchy_comm"),
    "shared_expert_overlap": _on(features.SHARED_EXPERT_OVERLAP),
    "mix_placement": lambda line: line.at(f"{_ADDITIONAL}mix_placement"),
    "balance": _on(features.BALANCE_SCHEDULING),
    "own_scheduler": _has_own_scheduler,
    "nz_weights": lambda line: line.given(features.NZ_WEIGHTS) and line.is_on(features.NZ_WEIGHTS),
    "rl_config": lambda line: line.at(f"{_ADDITIONAL}rl_config.enabled"),
    "pooling": deployment.is_pooling,
    "moe": lambda line: "moe" in line.model_traits,
    "multimodal": lambda line: "multimodal" in line.model_traits,
    # The distilled models are Qwen and Llama inside.
    "deepseek": lambda line: (
        line.release.version() and re.search(r"(?i)deepseek(?!.*(distill|qwen))", deployment.model_name(line))
    ),
}
