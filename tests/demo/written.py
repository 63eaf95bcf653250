"""A simulated rank's files, read back with nothing but the standard library."""

import csv
import json
from bisect import bisect_right
from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from viewer.demo import Scenario, generate

CORES = {"AI_CORE", "AI_VECTOR_CORE", "MIX_AIC", "MIX_AIV", "AI_CPU", "DSA_SQE"}


def ns(microseconds):
    return int(Decimal(microseconds) * 1000)


class Slice(NamedTuple):
    start: int
    end: int
    name: str
    process: str
    tid: int
    category: str | None
    args: dict


class Written:
    def __init__(self, rank):
        self.output = rank.path / "ASCEND_PROFILER_OUTPUT"
        with (self.output / "trace_view.json").open(encoding="utf-8") as file:
            self.events = json.load(file, parse_float=Decimal)
        self.processes = {e["pid"]: e["args"]["name"] for e in self.events if e["name"] == "process_name"}
        self.slices = sorted(
            (self._slice(event) for event in self.events if event["ph"] == "X"),
            key=lambda s: (s.start, -s.end),
        )
        self.device = self.of("Ascend Hardware")
        self.kernels = [task for task in self.device if task.args["Task Type"] in CORES]
        self.collectives = self.of("Communication")

    def of(self, process):
        return [each for each in self.slices if each.process == process]

    def named(self, ending):
        return [each for each in self.slices if each.name.endswith(ending)]

    def in_category(self, category):
        return [each for each in self.slices if each.category == category]

    def flows(self, category, phase):
        return [event for event in self.events if event.get("cat") == category and event["ph"] == phase]

    def table(self, name):
        with (self.output / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def gaps(self):
        """Start, end and the next task."""
        first, *later = sorted(self.kernels + self.collectives, key=lambda task: task.start)
        reach = first.end
        for task in later:
            if task.start > reach:
                yield reach, task.start, task
            reach = max(reach, task.end)

    def origins(self):
        """By connection id: the issuing thread, when it issued the task, and the end of the launch call."""
        enqueues = {each.args["correlation_id"]: each for each in self.in_category("enqueue")}
        dequeues = defaultdict(list)
        for each in self.in_category("dequeue"):
            dequeues[each.tid].append(each)
        found = {}
        for call in self.of("CANN"):
            issue = call
            if lane := dequeues.get(call.tid):
                dequeue = lane[bisect_right(lane, call.start, key=lambda each: each.start) - 1]
                assert call.end <= dequeue.end
                issue = enqueues[dequeue.args["correlation_id"]]
            found[call.args["connection_id"]] = (issue.tid, issue.start, call.end)
        return found

    def _slice(self, event):
        start = ns(event["ts"])
        process = self.processes[event["pid"]]
        end = start + ns(event["dur"])
        return Slice(start, end, event["name"], process, event["tid"], event.get("cat"), event["args"])


def simulate(folder, **options):
    """A small scenario's truth, and its first rank's files."""
    truth = generate(folder, Scenario(**{"layers": 2, "steps": 3, **options}))
    return truth, Written(truth.ranks[0])


def covered(slices):
    total = reach = 0
    for each in sorted(slices, key=lambda each: each.start):
        total += max(each.end - max(each.start, reach), 0)
        reach = max(reach, each.end)
    return total
