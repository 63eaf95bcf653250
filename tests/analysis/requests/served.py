"""Twenty requests in turn, each of one prefill and two decode steps, with a record of them."""

from tests.analysis.sketches import DECODE, FRAMES, PREFILL, Run, Sketch, write
from viewer.api import open_capture
from viewer.model.record import CaptureRecord, RequestRecord
from viewer.store.records import write_record
from viewer.support.units import MS, SECOND

COUNT, SLOW, STALL_NS = 20, 12, 120 * MS
OFFSET_NS = 7 * SECOND  # the server's clock is ahead


class Stalling(Run):
    def forward(self, kind, tokens):
        if len(self.steps) == 3 * SLOW + 1:
            with self.frame("update_full_graph_params"):
                self.now += STALL_NS // 1000
        super().forward(kind, tokens)


def write_served(folder, run_type=Stalling):
    write(folder / "rank", Sketch((PREFILL, DECODE, DECODE) * COUNT, frames=FRAMES, layers=1), run_type)
    with open_capture(folder) as capture:
        steps = capture.load(0).steps
    start, end = (steps[key] - OFFSET_NS for key in ("start_ns", "end_ns"))
    requests = [
        RequestRecord(int(start[row]), int(end[row]), int(end[row + 2]), 64, 3)
        for row in range(0, len(steps), 3)
    ]
    write_record(
        folder, CaptureRecord(outputs=("rank",), clock_offset_ns=OFFSET_NS, requests=tuple(requests))
    )
    return folder
