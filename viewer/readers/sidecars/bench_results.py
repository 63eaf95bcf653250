"""Result files of `vllm bench serve` and `ais_bench`, each run as a record of its load and figures."""

import csv
import io
import json
import math
from pathlib import Path
from typing import Any

from viewer.model.record import CaptureRecord, Latency, LoadRecord, ServerRecord, ServingFigures
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.text import decode, readable
from viewer.support.units import format_size

# With --save-detailed a result holds every generated text.
MAX_BYTES = 500_000_000

_VLLM_KEY = "request_throughput"
_VLLM_STATISTICS = ("mean", "median", "p99", "p90", "p95")
_AIS_STATISTICS = ("Average", "Median", "P99", "P90", "P95")
_AIS_KEY = "Benchmark Duration"
_AIS_HEADER = "Performance Parameters"


def read_bench_results(path: Path) -> list[CaptureRecord]:
    """One record, or several where `--append-result` gathered runs in one file."""
    text = _read_text(path)
    if _is_ais_table(text):
        totals = _sibling(path, ".json")
        return [_ais_record(path, next(iter(_json_objects(totals)), {}), text)]
    objects = _json_objects(text)
    if objects and all(_VLLM_KEY in result for result in objects):
        return [_vllm_record(path, result) for result in objects]
    if objects and _AIS_KEY in objects[0]:
        return [_ais_record(path, objects[0], _sibling(path, ".csv"))]
    raise ViewerError(
        path,
        _("This is not a result file of vllm bench serve or ais_bench, or it is cut short."),
        _(
            "Give the JSON file that vllm bench serve --save-result writes, "
            "or the JSON or CSV file in the performances folder of ais_bench."
        ),
    )


def _vllm_record(path: Path, result: dict[str, Any]) -> CaptureRecord:
    def latency(metric: str) -> Latency | None:
        return _latency(*(result.get(f"{statistic}_{metric}_ms") for statistic in _VLLM_STATISTICS))

    completed, sent = _count(result.get("completed")), _count(result.get("num_prompts"))
    failed = _count(result.get("failed"))
    if failed is None and sent is not None and completed is not None:
        failed = max(sent - completed, 0)
    figures = ServingFigures(
        source=readable(path.name),
        duration_s=_number(result.get("duration")),
        request_count=None if completed is None else completed + (failed or 0),
        failed_count=failed,
        prompt_tokens=_count(result.get("total_input_tokens")),
        output_tokens=_count(result.get("total_output_tokens")),
        tokens_per_second=_number(result.get("output_throughput")),
        time_to_first_token=latency("ttft"),
        time_per_token=latency("tpot"),
        end_to_end=latency("e2el"),
    )
    model = result.get("model_id")
    return _record(path, figures, _count(result.get("max_concurrency")), model)


def _ais_record(path: Path, totals: dict[str, Any], table: str) -> CaptureRecord:
    """ais_bench keeps totals in a JSON file and latencies in a CSV file of the same name."""
    rows = _ais_rows(table)

    def total(name: str) -> object:
        value = totals.get(name)
        # Values are listed by stage, "total" or "stable"; early releases have no stages.
        return value.get("total", next(iter(value.values()), None)) if isinstance(value, dict) else value

    def latency(*names: str) -> Latency | None:
        row = next((rows[name] for name in names if name in rows), {})
        return _latency(*map(row.get, _AIS_STATISTICS))

    duration_ms = _number(total(_AIS_KEY))
    figures = ServingFigures(
        source=readable(path.name),
        duration_s=None if duration_ms is None else duration_ms / 1000,
        request_count=_count(total("Total Requests")),
        failed_count=_count(total("Failed Requests")),
        prompt_tokens=_count(total("Total Input Tokens")),
        output_tokens=_count(total("Total Generated Tokens") or total("Total Output Tokens")),
        tokens_per_second=_number(total("Output Token Throughput")),
        time_to_first_token=latency("TTFT"),
        time_per_token=latency("TPOT"),
        end_to_end=latency("E2EL", "Latency"),
    )
    return _record(path, figures, _count(total("Max Concurrency")), None)


def _record(path: Path, figures: ServingFigures, concurrency: int | None, model: object) -> CaptureRecord:
    measured = (figures.tokens_per_second, figures.time_to_first_token, figures.end_to_end)
    if not any(measured):
        raise ViewerError(
            path,
            _("The file holds no throughput and no latency: no request seems to have succeeded."),
            _("Run the benchmark again once the server answers."),
        )
    return CaptureRecord(
        label=readable(path.name),
        server=ServerRecord(model=model if isinstance(model, str) else None),
        load=LoadRecord(requests=figures.request_count, concurrency=concurrency),
        unprofiled=figures,
    )


def _latency(*milliseconds: object) -> Latency | None:
    mean, p50, p99, p90, p95 = (
        number / 1000 if (number := _number(value)) else None for value in milliseconds
    )
    # Both tools write 0 for what they could not measure, such as the first token without streaming.
    return Latency(mean, p50, p99, p90, p95) if mean else None


def _number(value: object) -> float | None:
    """ais_bench writes numbers with their unit: "12.5 ms"."""
    try:
        number = float(str(value).split()[0])
    except (ValueError, IndexError):
        return None
    return number if math.isfinite(number) and 0 <= number < 1e18 else None


def _count(value: object) -> int | None:
    number = _number(value)
    return None if number is None else int(number)


def _is_ais_table(text: str) -> bool:
    return text.lstrip(' "').startswith(_AIS_HEADER)


def _ais_rows(table: str) -> dict[str, dict[str, str]]:
    if not _is_ais_table(table):
        return {}
    try:
        rows = list(csv.DictReader(io.StringIO(table, newline="")))
    except csv.Error:
        return {}
    # The last row of a name wins, so the whole run's goes last.
    rows.sort(key=lambda row: row.get("Stage") == "total")
    return {row.get(_AIS_HEADER, ""): row for row in rows}


def _json_objects(text: str) -> list[dict[str, Any]]:
    """The objects of a JSON file or of one with an object a line; none if it is anything else."""
    for parts in ([text], text.split("\n")):
        try:
            objects = [json.loads(part) for part in parts if part.strip()]
        except (ValueError, RecursionError):
            continue
        return objects if all(isinstance(item, dict) for item in objects) else []
    return []


def _sibling(path: Path, suffix: str) -> str:
    other = path.with_suffix(suffix)
    return _read_text(other) if other.is_file() else ""


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ViewerError(
                path,
                _("The file is larger than {size}.").format(size=format_size(MAX_BYTES)),
                _("Save the result without --save-detailed."),
            )
        return decode(path.read_bytes())
    except OSError as error:
        raise ViewerError(
            path,
            _("The result file could not be read: {reason}.").format(reason=error.strerror or error),
            _("Check the path, and give the file itself rather than its folder."),
        ) from error
