"""Our figures beside those of `vllm bench serve`, for the same load on a real server that nobody else uses.

    python -m tests.benchmarks.agreement http://127.0.0.1:8000 --python /path/to/vllm/bin/python

The two take turns, so that a machine whose speed drifts affects both alike.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

from viewer.remote.options import Load
from viewer.remote.sweep.options import SweepOptions
from viewer.remote.sweep.workflow import run_sweep
from viewer.store.servers import Server

# What `vllm bench serve` runs, once for each line of arguments. Importing vLLM for each run takes longer.
BENCH = """
import json, sys
from vllm.benchmarks.serve import add_cli_args, main
from vllm.utils.argparse_utils import FlexibleArgumentParser
parser = FlexibleArgumentParser()
add_cli_args(parser)
for line in sys.stdin:
    print("RESULT", json.dumps(main(parser.parse_args(json.loads(line))), default=str), flush=True)
"""
LATENCIES = {"ttft": "time_to_first_token", "tpot": "time_per_token", "e2el": "end_to_end"}
STATISTICS = ("mean", "p50", "p90", "p99")


def ours(options):
    load = Load(requests=options.requests, prompt_tokens=options.prompt_tokens, max_tokens=options.max_tokens)
    with tempfile.TemporaryDirectory() as folder:
        sweep = run_sweep(SweepOptions(Server(url=options.url), Path(folder), load, (options.concurrency,)))
    serving = sweep.levels[0].serving
    figures = {
        "total_input_tokens": serving.prompt_tokens,
        "total_output_tokens": serving.output_tokens,
        "output_throughput": serving.tokens_per_second,
    }
    for name, field in LATENCIES.items():
        figures |= {f"{each}_{name}_ms": getattr(serving, field).seconds(each) * 1000 for each in STATISTICS}
    return sweep.server.model, figures


def theirs(bench, options, model, seed):
    arguments = {
        "base-url": options.url,
        "model": model,
        "dataset-name": "random",
        "random-input-len": options.prompt_tokens,
        "random-output-len": options.max_tokens,
        "num-prompts": options.requests,
        "max-concurrency": options.concurrency,
        "percentile-metrics": ",".join(LATENCIES),
        "metric-percentiles": "50,90,99",
        "seed": seed,  # the same prompts again would come from the prefix cache
    }
    line = [*(f"--{name}={value}" for name, value in arguments.items()), "--ignore-eos", "--disable-tqdm"]
    print(json.dumps(line), file=bench.stdin, flush=True)
    return next(json.loads(text[7:]) for text in bench.stdout if text.startswith("RESULT "))


def spread(values):
    return f"{mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--python", required=True, help="a Python that has vLLM")
    for name, usual in {
        "runs": 5,
        "concurrency": 4,
        "requests": 16,
        "prompt-tokens": 32,
        "max-tokens": 16,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=usual)
    options, runs = parser.parse_args(), []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([options.python, "-c", BENCH], **pipes) as bench:
        model = ours(options)[0]
        theirs(bench, options, model, 0)  # this pair warms up, and waits out the import
        for seed in range(1, options.runs + 1):
            runs.append((ours(options)[1], theirs(bench, options, model, seed)))
    print("| Figure | Ours | vllm bench serve | Difference | Within its range |\n|---|---:|---:|---:|---|")
    for name in runs[0][0]:
        own, other = ([run[side][name] for run in runs] for side in (0, 1))
        within = "yes" if min(other) <= mean(own) <= max(other) else "no"
        print(f"| {name} | {spread(own)} | {spread(other)} | {mean(own) / mean(other) - 1:+.1%} | {within} |")


if __name__ == "__main__":
    main()
