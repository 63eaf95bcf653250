"""Seeded servers that are healthy but for what a test plants in them."""

import json
import random
from dataclasses import replace

from tests.analysis.simulated import healthy
from viewer.analysis.findings import find
from viewer.api import open_capture
from viewer.demo import generate
from viewer.store.records import find_record, write_record

RELEASES = ("0.11.0", "0.13.0", "0.18.0", "0.23.0")
PINNING = ("enable_cpu_binding", "CPU_AFFINITY_CONF", "CPU governor")


def server(seed, **options):
    """All requests arrive together, so one prefill is followed by an even run of decode steps."""
    draw = random.Random(seed)
    batch = draw.choice((8, 16, 24))
    sizes = {"layers": draw.randint(5, 7), "steps": draw.randint(10, 13), "batch": batch, "requests": batch}
    return healthy(**{"seed": seed, "prompt_tokens": 8, "helper_threads": False, **sizes, **options})


def capture(folder, scenario, *, record=None, flags=None, trace=None):
    """`record` and `trace` edit the record and one rank's events. A record edited to None is removed."""
    generate(folder, scenario)
    path = next(folder.glob("*_ascend_pt"))
    release = random.Random(scenario.seed).choice(RELEASES)
    stored = find_record(path)
    versions = stored.server.versions | {"vllm": release, "vllm_ascend": release}
    stored = replace(
        stored, server=replace(stored.server, versions=versions, flags=stored.server.flags | (flags or {}))
    )
    if (stored := record(stored) if record else stored) is None:
        (folder / "capture_record.json").unlink()
    else:
        write_record(folder, stored)
    if trace:
        file = path / "ASCEND_PROFILER_OUTPUT/trace_view.json"
        file.write_text(json.dumps(trace(json.loads(file.read_text()))))
        for table in file.parent.glob("*.csv"):
            table.unlink()
    return open_capture(folder).load_all()


def alarms(folder, scenario, **edits):
    return [finding for finding in find(capture(folder, scenario, **edits)[0]) if finding.alarm]


def words(finding):
    return " ".join([finding.title, finding.evidence, finding.gain, finding.remedy, finding.command])


def pins_cpus(finding):
    return any(word in words(finding) for word in PINNING)
