"""What the product gives for a set of captures, in the form that the snapshots hold."""

import hashlib
import inspect
from collections import defaultdict
from functools import cache

from tests.released.command_line import printed_json
from viewer import api

_JSON_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}
_COMPARISONS = {
    "simulated": [
        ["eager", "graph", "--before", "eager", "--after", "graph", "--fail-if", "throughput>1000000"],
        ["graph", "eager", "--per", "token"],
        ["full-record", "full-record"],
    ],
    "real": [["train-text-level0", "train-text-level1"], ["vllm-cuda-moe-run", "vllm-cpu-host-only"]],
}
_TOTALS = ("window_ns", "computing_ns", "communication_ns", "communication_exposed_ns", "idle_ns")


@cache
def summary_of(path):
    return printed_json("summary", path)


def summary_keys(inputs):
    return _key_types(summary_of(path) for path in inputs.values())


def comparisons(inputs, origin):
    return [
        printed_json("compare", *(inputs.get(word, word) for word in words)) for words in _COMPARISONS[origin]
    ]


def comparison_keys(inputs, origin):
    return _key_types(comparisons(inputs, origin))


def _key_types(documents):
    """The types met at each path, such as `ranks[].steps.count`."""
    types = defaultdict(set)

    def visit(path, value):
        types[path].add(_JSON_TYPES[type(value)])
        if isinstance(value, dict):
            for key, inner in value.items():
                visit(f"{path}.{key}", inner)
        elif isinstance(value, list):
            for inner in value:
                visit(f"{path}[]", inner)

    for document in documents:
        for key, value in document.items():
            visit(key, value)
    return {path: sorted(found) for path, found in sorted(types.items())}


def table_dtypes(table):
    return {name: str(dtype) for name, dtype in table.dtypes.items()}


def signature(function):
    """Each parameter as its name, its kind and the text of its default, if it has one."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def api_objects(path):
    """One instance of each class that `viewer.api` hands out or takes."""
    capture = api.open_capture(path)
    return {
        "Capture": capture,
        "run": api.find_runs(path)[0],
        "source": capture.sources[0],
        "profile": capture.load(),
        "record": capture.record,
        "Progress": api.Progress(),
        "Span": api.Span(1, 2),
        "ViewerError": api.ViewerError("subject", "cause", "remedy"),
    }


def numbers(path):
    return [_rank_numbers(rank) for rank in summary_of(path)["ranks"]]


def _rank_numbers(rank):
    causes, operators = rank["idle_causes_ns"], rank["operators"] or []
    rows = sorted(f"{row['type']} {row['core']} {row['count']} {row['total_ns']}" for row in operators)
    return {
        **{key: rank[key] for key in ("rank", "slice_count", *_TOTALS)},
        "idle_causes_sum_ns": causes and sum(causes.values()),
        "operator_rows": len(operators),
        "operator_calls": sum(row["count"] for row in operators),
        "operator_total_ns": sum(row["total_ns"] for row in operators),
        "operators_sha256": hashlib.sha256("\n".join(rows).encode()).hexdigest()[:12],
    }
