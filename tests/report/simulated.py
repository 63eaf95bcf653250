"""Small simulated captures for the tests of reports and comparisons."""

import json
from dataclasses import replace

from viewer import api
from viewer.analysis.compare.side import Side
from viewer.demo import Scenario, generate

SMALL = Scenario(layers=2, steps=7, requests=2)
HOSTILE = "</script><img src=x onerror=alert(1)>"
FORMULA = "=1+cmd|' /C calc'!A0"


def simulate(folder, base=SMALL, **changes):
    generate(folder, replace(base, **changes))
    return folder


def load(path):
    capture = api.open_capture(path)
    try:
        return capture.load_all()
    finally:
        capture.close()


def side(*paths, **options):
    return Side(paths[0].name, [load(path) for path in paths], **options)


def rename(folder, names):
    """Replace names throughout a capture's traces and tables. The new names hold no comma or quote."""
    for path in [*folder.rglob("trace_view.json"), *folder.rglob("*.csv")]:
        text = path.read_text(encoding="utf-8")
        for old, new in names.items():
            text = text.replace(old, json.dumps(new)[1:-1] if path.suffix == ".json" else new)
        path.write_text(text, encoding="utf-8")
    return folder


def edit_record(folder, edit):
    path = folder / "capture_record.json"
    record = json.loads(path.read_text(encoding="utf-8"))
    edit(record)
    path.write_text(json.dumps(record), encoding="utf-8")
    return folder


def hostile_capture(folder):
    """With markup and a formula as the names of operators, frames, the model and a flag."""

    def edit(record):
        record["label"] = record["server"]["model"] = HOSTILE
        record["server"]["flags"]["--served-model-name"] = HOSTILE
        record["warnings"] = [f"{HOSTILE} [link](http://example.invalid) @someone\n# heading"]

    rename(simulate(folder), {"SwiGlu": HOSTILE, "RmsNorm": FORMULA, "_prepare_inputs": HOSTILE})
    return edit_record(folder, edit)


def vllm_result(path, throughput=100.0, **changes):
    """With the keys that `vllm bench serve --save-result` writes by default."""
    result = {
        "date": "20260101-120000",
        "backend": "openai",
        "model_id": "Qwen/Qwen2.5-7B-Instruct",
        "num_prompts": 200,
        "request_rate": "inf",
        "max_concurrency": 8,
        "duration": 25_600 / throughput,
        "completed": 200,
        "total_input_tokens": 51_200,
        "total_output_tokens": 25_600,
        "request_throughput": throughput / 128,
        "request_goodput": None,
        "output_throughput": throughput,
        "mean_ttft_ms": 120.0,
        "median_ttft_ms": 110.0,
        "p99_ttft_ms": 190.0,
        "mean_tpot_ms": 8000 / throughput,
        "median_tpot_ms": 8000 / throughput,
        "p99_tpot_ms": 8400 / throughput,
    }
    path.write_text(json.dumps(result | changes), encoding="utf-8")
    return path
