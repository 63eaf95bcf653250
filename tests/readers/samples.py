"""Small made-up captures whose figures can be worked out on paper."""

import csv
import hashlib
import io
import json
import sqlite3
from contextlib import closing

from viewer.readers.discovery import find_runs
from viewer.readers.formats import read_rank
from viewer.support.progress import Progress

T0 = 1_780_000_000_000_000_123
OUTPUT = "ASCEND_PROFILER_OUTPUT"
HEADER = [
    *("Device_id", "Stream ID", "Name", "Type", "Accelerator Core"),
    *("Start Time(us)", "Duration(us)", "Input Shapes", "aic_mac_ratio"),
]
# name, type, core, stream, start after T0, duration
KERNELS = [
    ("aclnnMm_MatMulCommon_MatMulV2", "MatMulV2", "AI_CORE", 2, 10_001, 6_700),
    ("aclnnAdd_AddAiCore_Add", "Add", "AI_VECTOR_CORE", 2, 30_002, 2_250),
    ("aclnnMm_MatMulCommon_MatMulV2", "MatMulV2", "AI_CORE", 3, 50_003, 1_234_500),
    ("hcom_allReduce__1_0_1", "hcom_allReduce_", "COMMUNICATION", None, 2_000_004, 9_000),
]
STARTS = [T0 + kernel[4] for kernel in KERNELS]
DURATIONS = [kernel[5] for kernel in KERNELS]


def runs_of(path):
    return find_runs(path, Progress())


def rank_of(path, index=0):
    (run,) = runs_of(path)
    return read_rank(run.ranks[index], Progress())


def said(*holders):
    return " ".join(str(notice) for holder in holders for notice in holder.notices)


def fingerprint(folder):
    return {path: path.is_file() and hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*")}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def micros(ns):
    return f"{ns // 1000}.{ns % 1000:03d}"


def kernel_rows(device=0, shift=0):
    return [
        [
            str(device),
            str(stream or "N/A"),
            name,
            kind,
            core,
            micros(T0 + shift + start) + "\t",
            micros(duration),
            '"4,8;8"',
            "0.5",
        ]
        for name, kind, core, stream, start, duration in KERNELS
    ]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def kernel_csv(device=0, shift=0):
    return as_csv([HEADER, *kernel_rows(device, shift)])


def totals_csv(matmuls=2):
    return (
        "OP Type,Core Type,Count,Total Time(us),Min Time(us),Avg Time(us),Max Time(us),Ratio(%)\n"
        f"MatMulV2,AI_CORE,{matmuls},1241.2,6.7,620.6,1234.5,99.8\nAdd,AI_VECTOR_CORE,1,2.25,2.25,2.25,2.25,0.2\n"
    )


def trace_events(device=0, shift=0):
    """The host's part first, as the vendor writes it."""

    def named(kind, pid, tid, key, value):
        return {"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {key: value}}

    def timed(name, pid, tid, start, duration, **more):
        times = {"ts": micros(T0 + shift + start), "dur": duration / 1000}
        return {"ph": "X", "name": name, "pid": pid, "tid": tid, **times, **more}

    hardware, group = 4096 + device, 8192 + device
    events = [named("process_name", 7, 0, "name", "Python"), timed("aten::mm", 7, 7, 0, 5_000, cat="cpu_op")]
    for pid, name in ((hardware, "Ascend Hardware"), (group, "Communication")):
        events += [
            named("process_name", pid, 0, "name", name),
            named("process_labels", pid, 0, "labels", f"NPU {device}"),
        ]
    events.append(named("thread_name", group, 0, "name", "Group 1 Communication"))
    for name, _type, core, stream, start, duration in KERNELS:
        args = {"Task Type": core} if stream else {"count": 8}
        events.append(timed(name, hardware if stream else group, stream or 0, start, duration, args=args))
    return events


def settings_json(rank=None, shift=0):
    return json.dumps(
        {
            "config": {
                "common_config": {"with_stack": False, "with_modules": True, "record_shapes": True},
                "experimental_config": {"_profiler_level": "Level1", "_gc_detect_threshold": None},
            },
            "start_info": {"start_monotonic": 10**12},
            "end_info": {"collectionTimeEnd": T0 + shift + 10**9, "MonotonicTimeEnd": 10**12 + 10**9},
            "cann_version": "9.1.0",
            **({} if rank is None else {"rank_id": rank}),
        }
    )


def worker(folder, rank=None, shift=0, **metadata):
    write(folder / OUTPUT / "trace_view.json", json.dumps(trace_events(shift=shift)))
    write(folder / OUTPUT / "kernel_details.csv", kernel_csv(shift=shift))
    write(folder / f"profiler_info{'' if rank is None else f'_{rank}'}.json", settings_json(rank, shift))
    write(folder / "profiler_metadata.json", json.dumps(metadata))
    return folder


def raw_worker(folder, stopped=True):
    write(folder / "FRAMEWORK" / "torch.op_range", b"\1\0\0")
    write(
        folder / "PROF_000001_20260101000000000_ABC" / "device_0" / "data" / "stars_soc.data.0.slice_0", b"\1"
    )
    if stopped:
        write(folder / "profiler_info_1.json", settings_json(1))
    return folder


def pytorch_trace(name="aten::mm", shift=0, **head):
    event = {
        "ph": "X",
        "cat": "cpu_op",
        "name": name,
        "pid": 9,
        "tid": 9,
        "ts": (T0 + shift) // 1000,
        "dur": 5,
    }
    return json.dumps(
        {"schemaVersion": 1, "deviceProperties": [], **head, "traceEvents": [{**event, "args": {"n": 1}}]}
    )


def communication_json():
    links = {"RDMA": (0, 0), "HCCS": (28.5, 15.5), "PCIE": (1.5, 3.0), "SDMA": (30.0, 12.0)}
    collective = {
        "Communication Time Info": {"Transit Time(ms)": 0.002, "Wait Time(ms)": 0.005},
        "Communication Bandwidth Info": {
            link: {"Transit Size(MB)": size, "Bandwidth(GB/s)": rate} for link, (size, rate) in links.items()
        },
    }
    both = {"hcom_allReduce__1_0_1@77": collective, "Total Op Info": collective}
    return json.dumps({"step": {"p2p": {}, "collective": both}})


def memory_csv():
    rows = [("APP", 0, "", 900), ("PTA", 1_000, 1, 2), ("PTA+GE", 1_000, 1.5, 4), ("PTA+GE", 2_000, 3, 4)]
    lines = [f"{part},{micros(T0 + time)}\t,{used},{held},NPU:0" for part, time, used, held in rows]
    return "\n".join(
        ["Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type", *lines, ""]
    )


def allocations_csv():
    return (
        "Name,Size(KB),Allocation Time(us),Release Time(us),Device Type\n"
        f"aten::empty,0.5,{micros(T0 + 1)}\t,{micros(T0 + 9)}\t,NPU:0\naten::mm,2,{micros(T0 + 5)}\t,,NPU:0\n"
        f",-4,,{micros(T0)}\t,NPU:0\n"
    )


_TABLES = {
    "STRING_IDS": "id INTEGER PRIMARY KEY, value TEXT",
    "TASK": "startNs, endNs, deviceId, connectionId, globalTaskId, taskType, streamId, modelId",
    "COMPUTE_TASK_INFO": "globalTaskId, name, opType, taskType, inputShapes, blockNum, blockDim",
    "COMMUNICATION_OP": "opName, startNs, endNs, connectionId, groupName, deviceId",
    "CANN_API": "startNs, endNs, type, globalTid, connectionId, name",
    "PYTORCH_API": "startNs TEXT, endNs TEXT, globalTid, connectionId, name, type, callchainId",
    "CONNECTION_IDS": "id, connectionId",
    "PYTORCH_CALLCHAINS": "id, stack, stackDepth",
    "TASK_PMU_INFO": "globalTaskId, name, value",
    "GC_RECORD": "startNs, endNs, globalTid",
    "MSTX_EVENTS": "startNs, endNs, globalTid, message",
}


def database(path, devices=(0,)):
    """Each kernel has an operator, an Enqueue, a Dequeue and a launch call, 4, 3, 2 and 1 us before it."""
    strings, rows = {}, {table: [] for table in _TABLES}
    main, launcher = 7 << 32 | 7, 7 << 32 | 8

    def text(value):
        return strings.setdefault(value, len(strings))

    every = [(device, *kernel) for device in devices for kernel in KERNELS]
    for number, (device, name, kind, core, stream, offset, duration) in enumerate(every):
        start = T0 + offset + device * 10**7
        if stream:
            rows["TASK"].append(
                (start, start + duration, device, number, number, text(core), stream, 2**32 - 1)
            )
            rows["COMPUTE_TASK_INFO"].append(
                (number, text(name), text(kind), text(core), text('"4,8;8"'), 20, 999)
            )
            rows["TASK_PMU_INFO"].append((number, text("aic_mac_time"), 1500.0))
        else:
            rows["COMMUNICATION_OP"].append((text(name), start, start + duration, number, text("g"), device))
        rows["CANN_API"].append((start - 1000, start - 500, 10000, launcher, number, text("launch")))
        host = [
            ("aten::mm", 50001, main, 4000, 2500),
            ("Enqueue", 50002, main, 3000, 2800),
            ("Dequeue@mm", 50002, launcher, 2000, 100),
        ]
        for step, (label, level, thread, begins, ends) in enumerate(host):
            rows["PYTORCH_API"].append(
                (start - begins, start - ends, thread, 3 * number + step, text(label), level, 0)
            )
            rows["CONNECTION_IDS"].append((3 * number + step, number + 1000 * bool(step)))
    rows["PYTORCH_API"].append(
        (T0, T0 + 9000, main, None, text("<built-in method f of X object at 0x7f01>"), 50003, None)
    )
    rows["PYTORCH_CALLCHAINS"] += [(0, text("model.py(3): forward"), 0), (0, text("main.py(1): run"), 1)]
    rows["GC_RECORD"].append((T0 + 20_000, T0 + 21_000, main))
    rows["MSTX_EVENTS"] += [(T0, T0 + 500, main, text("my range")), (T0, None, main, text("my mark"))]
    rows["STRING_IDS"] = [(number, value) for value, number in strings.items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA page_size = 512")
        connection.execute("PRAGMA synchronous = OFF")
        for table, columns in _TABLES.items():
            connection.execute(f"CREATE TABLE {table} ({columns})")
            connection.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[table][0]))})", rows[table]
            )
    return path


def alter(path, *statements):
    with closing(sqlite3.connect(path)) as connection, connection:
        for statement in statements:
            connection.execute(statement)
    return path
