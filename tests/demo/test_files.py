"""The files follow the vendor's format, and the truth is what they hold."""

import json
import re
from collections import Counter, defaultdict

import pytest

from tests.demo.written import Written, covered, ns, simulate
from viewer.demo import LARGE_MODEL
from viewer.model.causes import ExecutionMode, StepKind

FULL, PIECEWISE = ExecutionMode.FULL_GRAPH, ExecutionMode.PIECEWISE
VARIANTS = {
    "eager": {"scopes": True, "annotations": True},
    "piecewise": {"mode": PIECEWISE, "batch": 3, "requests": 4, "worker_process": True},
    "full_graph": {"mode": FULL, "draft_tokens": 2, "moe": True},
    "overlapped": {"mode": FULL, "async_scheduling": True, "model": LARGE_MODEL, "ranks": 2},
    "threads": {"second_thread": True, "second_stream": True, "clock_skew_us": 80, "ranks": 2},
    "level0": {"level": 0, "ranks": 2, "late_rank": 1, "stacks": False},
    "v0": {"v0": True, "batch": 2, "requests": 3, "stagger": 1},
    "troubled": {"plant": dict.fromkeys(("gc", "copy", "compile", "unknown", "device_wait", "ai_cpu"), 3)},
}


@pytest.fixture(scope="module", params=VARIANTS)
def capture(request, tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("capture"), **VARIANTS[request.param])


def test_the_trace_is_a_bare_array_on_one_line_with_text_timestamps(capture):
    truth, written = capture
    text = (written.output / "trace_view.json").read_text(encoding="ascii")
    assert re.fullmatch(r"\[\{.*\}\]", text)
    assert all(re.fullmatch(r"\d{16}\.\d{3}", event["ts"]) for event in written.events if event["ph"] != "M")
    assert len(written.slices) == truth.ranks[0].slice_count
    lanes = {(event["pid"], event["tid"]) for event in written.events if event["name"] == "thread_name"}
    assert {(event["pid"], event["tid"]) for event in written.events if event["ph"] == "X"} <= lanes


def test_host_slices_nest_and_a_stream_runs_one_task_at_a_time(capture):
    _truth, written = capture
    stacks = defaultdict(list)
    for each in written.slices:
        stack = stacks[each.process, each.tid]
        while stack and stack[-1].end <= each.start:
            stack.pop()
        assert each.end > each.start or each.name == "NOTIFY_WAIT"
        if stack:
            assert each.process in ("Python", "CANN")
            assert each.end <= stack[-1].end, (each, stack[-1])
        if each.category == "python_function":
            callers = [outer.args["Python id"] for outer in stack if outer.category == "python_function"]
            assert each.args["Python parent id"] == (callers[-1] if callers else None)
        stack.append(each)


def test_every_flow_ends_at_the_start_of_a_slice(capture):
    _truth, written = capture
    pids = {name: pid for pid, name in written.processes.items()}
    starts = {(pids[each.process], each.tid, each.start) for each in written.slices}
    for category in ("async_task_queue", "async_npu", "HostToDevice"):
        ends = written.flows(category, "f")
        assert ends
        assert {(end["pid"], end["tid"], ns(end["ts"])) for end in ends} <= starts
        assert {start["id"] for start in written.flows(category, "s")} <= {end["id"] for end in ends}


def test_totals_equal_the_tasks_the_overlap_lanes_and_the_step_file(capture):
    truth, _written = capture
    for rank in truth.ranks:
        written = Written(rank)
        tasks = written.kernels + written.collectives
        window = max(task.end for task in tasks) - min(task.start for task in tasks)
        expected = {
            "Computing": covered(written.kernels),
            "Communication": covered(written.collectives),
            "Communication(Not Overlapped)": covered(tasks) - covered(written.kernels),
            "Free": window - covered(tasks),
        }
        totals = (rank.computing_ns, rank.communication_ns, rank.communication_exposed_ns, rank.idle_ns)
        assert totals == tuple(expected.values())
        assert (rank.window_start_ns, rank.window_ns) == (min(task.start for task in tasks), window)
        assert rank.gap_count == len(list(written.gaps()))
        assert sum(rank.idle_causes_ns.values()) == sum(rank.phase_idle_ns.values()) == rank.idle_ns
        [row] = written.table("step_trace_time.csv")
        for lane, total in expected.items():
            assert covered(each for each in written.of("Overlap Analysis") if each.name == lane) == total
            assert ns(row[lane]) == total


def test_the_kernel_table_lists_the_tasks_of_the_trace_in_order(capture):
    truth, written = capture
    rows = written.table("kernel_details.csv")
    listed = [(ns(row["Start Time(us)"]), ns(row["Duration(us)"]), row["Name"]) for row in rows]
    tasks = written.kernels + written.collectives + written.named("AivKernel")
    assert sorted(listed) == sorted((task.start, task.end - task.start, task.name) for task in tasks)
    assert listed == sorted(listed, key=lambda entry: entry[0])
    assert all(row["Start Time(us)"].endswith("\t") and None not in (*row, *row.values()) for row in rows)
    ratios = {value for row in rows for column, value in row.items() if column.endswith("_ratio")} - {"N/A"}
    assert all(0 <= float(ratio) <= 1 for ratio in ratios)
    assert sum(count for count, _ns in truth.ranks[0].operators.values()) == len(written.kernels)


def test_operator_statistics_add_up_the_kernel_table(tmp_path):
    truth, written = simulate(tmp_path, ranks=2)
    counts, totals = Counter(), Counter()
    for row in written.table("kernel_details.csv"):
        if row["Accelerator Core"] != "COMMUNICATION":
            counts[row["Type"]] += 1
            totals[row["Type"]] += ns(row["Duration(us)"])
    rows = written.table("op_statistic.csv")
    stated = {row["OP Type"]: (int(row["Count"]), ns(row["Total Time(us)"])) for row in rows}
    assert stated == {kind: (counts[kind], totals[kind]) for kind in counts} == truth.ranks[0].operators
    assert sum(float(row["Ratio(%)"]) for row in rows) == pytest.approx(100, abs=0.05)


def test_columns_and_event_fields_are_those_of_a_real_capture(tmp_path, captures):
    [real] = (captures / "mlp-cann91").glob("*_ascend_pt/ASCEND_PROFILER_OUTPUT")
    _truth, written = simulate(tmp_path)
    for name in ("kernel_details.csv", "op_statistic.csv", "step_trace_time.csv"):
        header = (real / name).read_text(encoding="utf-8").splitlines()[0].removeprefix("Step Id,")
        assert list(written.table(name)[0]) == header.split(",")

    def layouts(events):
        return {
            (
                event["ph"],
                event.get("cat"),
                frozenset((key, type(value) is str) for key, value in event.items()),
            )
            for event in events
        }

    assert layouts(written.events) <= layouts(json.loads((real / "trace_view.json").read_bytes()))


def test_it_is_labelled_simulated(capture):
    truth, _written = capture
    for rank in truth.ranks:
        assert re.fullmatch(r"\w+_\d+_\d{17}_ascend_pt", rank.path.name)
        assert json.loads((rank.path / "profiler_metadata.json").read_bytes())["simulated"] is True
        assert (
            json.loads((rank.path / f"profiler_info_{rank.rank}.json").read_bytes())["rank_id"] == rank.rank
        )
    assert truth.record.simulated


def test_a_full_graph_has_one_replay_a_step_and_no_launch_links(tmp_path):
    truth, written = simulate(tmp_path, mode=FULL)
    replays = written.named("aclmdlRIExecuteAsync")
    assert len(replays) == truth.step_count(StepKind.DECODE) == 6
    syncs = written.named("aclrtSynchronizeStreamWithTimeout")
    assert all(0 < replay.start - sync.end < 100_000 for sync, replay in zip(syncs, replays, strict=True))
    for replay in replays:
        sharing = [
            task for task in written.device if task.args["connection_id"] == replay.args["connection_id"]
        ]
        assert [task.name for task in sharing] == ["MODEL_EXECUTE", "NOTIFY_WAIT"]
    replayed = [kernel for kernel in written.kernels if kernel.args["Model Id"] != 4294967295]
    [connection] = {kernel.args["connection_id"] for kernel in replayed}
    assert connection not in written.origins()
    assert sum(kernel.args["Task Id"] == 0 for kernel in replayed) == len(replays)
    linked = {start["id"] for start in written.flows("HostToDevice", "s")}
    assert not linked & {
        end["id"] for end in written.flows("HostToDevice", "f") if end["tid"] == replayed[0].tid
    }
    attention = [kernel for kernel in replayed if kernel.name == "FusedInferAttentionScore"]
    updates = written.named("aclmdlRICaptureTaskUpdateEnd")
    assert all(update.end < kernel.start for update, kernel in zip(updates, attention, strict=True))


def test_piecewise_graphs_launch_attention_between_their_replays(tmp_path):
    truth, written = simulate(tmp_path, mode=PIECEWISE, layers=3)
    assert len(written.named("aclmdlRIExecuteAsync")) == 4 * truth.step_count(StepKind.DECODE)
    origins = written.origins()
    attention = [kernel for kernel in written.kernels if kernel.name == "FusedInferAttentionScore"]
    assert len(attention) == 3 * len(truth.steps)
    assert all(kernel.args["connection_id"] in origins for kernel in attention)


def test_level0_has_no_cann_slices_types_or_statistics(tmp_path):
    _truth, written = simulate(tmp_path, level=0)
    assert "CANN" not in written.processes.values()
    assert written.flows("HostToDevice", "s")
    assert {row["Type"] for row in written.table("kernel_details.csv")} == {"N/A"}
    assert not (written.output / "op_statistic.csv").exists()


def test_v0_has_the_old_kernels_and_neither_stacks_nor_scopes(tmp_path):
    truth, written = simulate(tmp_path, v0=True, scopes=True, annotations=True, images=False)
    assert not written.in_category("python_function")
    assert not [each for each in written.slices if each.name.startswith(("forward", "execute_context"))]
    counts = {kind: count for kind, (count, _ns) in truth.ranks[0].operators.items() if "Attention" in kind}
    assert counts == {"UnpadFlashAttentionBF16NdKernel": 4, "PagedAttentionMaskNdKernel": 12}
    assert truth.record.server.versions["vllm_ascend"] == "0.9.1"


def test_clock_skew_starts_kernels_before_their_launch(tmp_path):
    _truth, written = simulate(tmp_path, clock_skew_us=80)
    calls = {call.args["connection_id"]: call for call in written.named("Node@launch")}
    assert (
        60_000
        < max(calls[each.args["connection_id"]].start - each.start for each in written.kernels)
        < 80_000
    )


def test_collectives_end_together_and_the_others_wait_for_the_late_rank(tmp_path):
    truth, first = simulate(tmp_path, ranks=3, late_rank=1, late_ms=100)
    ends = [[(each.name, each.end) for each in Written(rank).collectives] for rank in truth.ranks]
    assert ends[0] == ends[1] == ends[2]
    waited = [rank.communication_ns - truth.ranks[1].communication_ns for rank in truth.ranks[::2]]
    assert waited == pytest.approx([100e6 * len(truth.steps)] * 2, rel=0.05)
    listed = json.loads((first.output / "communication.json").read_bytes())["step"]["collective"]
    assert [name.partition("@")[0] for name in listed] == [name for name, _end in ends[0]]
    elapsed_ms = sum(entry["Communication Time Info"]["Elapse Time(ms)"] for entry in listed.values())
    assert elapsed_ms * 1e6 == pytest.approx(truth.ranks[0].communication_ns)
