"""The compiled scanner agrees with the reader in Python, and stays within its memory."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.readers.trace.test_chunking import cut_small
from viewer.readers.trace import compiled
from viewer.readers.trace.stream import read_file
from viewer.readers.trace.table import EventTable
from viewer.support.errors import ViewerError
from viewer.support.progress import Progress

pytestmark = pytest.mark.skipif(
    not compiled.in_use() and not os.environ.get("CI"), reason="needs the compiled scanner"
)

# For each field, the usual spellings and then the odd ones.
SPELLINGS = {
    "ph": ('"X" "X" "X" "B" "E" "s" "f" "C" "C" "M" "i" "b"', '"" "XX" "\\u0058" null 1 "?"'),
    "name": (
        '"a" "thread_name" "[memory]" "中文" "q\\"\\\\\\n" "\\u4e2d" "f_at_0x7f12" "},{\\"" "😀"',
        '"\\ud83d\\ude00" "\\ud83d" null 7 "a\tb" "\\x" ["a"]',
    ),
    "cat": ('"cpu_op" "HostToDevice" "async_npu" "Kernel" "ac2g"', 'null "" 3'),
    "pid": ('1 2 "1" "host" -3', f"null 1.0 {'9' * 45} true 01"),
    "tid": ('7 "7" "Stream_2" 0', "null -0 2e1 {}"),
    "ts": (
        '"1700000000000000.123" 1700000000000001.5 12 "0.0005" 3.999999999 4611686018427386.999',
        '1.7e15 -1 "12\\t" "" "1." 4611686018427387 1.0000000005 null "0012.5" NaN .5 99999999999999999',
    ),
    "dur": (
        '1 0 2.5 "3.125" 1.0600000000000001 12.339999999999998 999999999.9994 27.0805 23.420499999999997',
        '0.0005 1.0025 2.0004999999999999 1e-3 -1 "x" null 1e14 12345678901.5 true "1_0"',
    ),
    "id": (f'1 "25" {2**70 + 5} "{2**100}" 7640891576956012809', f'"0x1f" -4 null "" 1.5 "{"1" * 41}"'),
}
ARGUMENTS = {
    "connection_id": ("5 0 4294967295 -1 null", '"12" "N/A" 1.5 18446744073709551615 true []'),
    "correlation_id": ("9 null", '"9"'),
    "correlation": ("0 11", '"0" false'),
    "Task Type": ('"AI_CORE" "" null', "3"),
    "acc_id": ('2 "3"', "null 1.5"),
    "KB": ('1.5 -2 238592.0 0.1 123456789012345678 0.30000000000000004 "7" "N/A" null', "1e3 1e999 true [1]"),
    "name": ('"worker"', '{"connection_id":3,"x":[[],{}]} ' + "[" * 40 + "]" * 40),
    "Total Allocated": ("512", "Infinity"),
}


def spelled(draw, table, presence, oddity):
    space = lambda: draw.choice(["", "", "", " ", "\n\t", "\r\n "])  # noqa: E731
    keys = [key for key in table if draw.random() < presence]
    keys += draw.sample(keys, 1) if keys and draw.random() < oddity else []
    pairs = [(key, draw.choice(table[key][draw.random() < oddity].split(" "))) for key in keys]
    if table is SPELLINGS and draw.random() < 0.7:
        pairs.append(("args", "7" if draw.random() < oddity else spelled(draw, ARGUMENTS, 0.3, oddity)))
    draw.shuffle(pairs)
    text = ",".join(f'{space()}"{key}"{space()}:{space()}{value}{space()}' for key, value in pairs)
    return "{" + text.replace("_at_", " at ") + "}"


def trace_text(seed, events=60):
    draw = random.Random(seed)
    oddity = draw.choice([0, 0.01, 0.05])
    return (
        "[" + ", ".join(spelled(draw, SPELLINGS, 1 - oddity, oddity) for _event in range(events)) + "]"
    ).encode()


def contents(path, monkeypatch, reader):
    """All that was read, with codes turned back into what they stand for."""
    monkeypatch.setenv(compiled.SWITCH, reader)
    table = EventTable()
    try:
        facts = read_file(path, 0, False, table, Progress())
    except ViewerError as error:
        return error.cause
    meanings = {
        "track": table.tracks,
        "name": table.names,
        "task_type": table.task_types,
        "series": table.series,
    }
    meanings = {name: list(codes) for name, codes in meanings.items()}

    def rows(columns, *names):
        lists = [
            [meanings[n][code] for code in columns[n]] if n in meanings else columns[n].tolist()
            for n in names
        ]
        return list(zip(*lists, strict=True))

    return {
        "spans": rows(table.spans, "track", "start", "end", "name"),
        "links": rows(table.links, "span", "link", "task_type"),
        "flows": rows(table.flows, "track", "time", "key"),
        "samples": sorted(rows(table.samples, "series", "time", "value"), key=lambda row: repr(row[0])),
        "rest": (table.labels, table.broken, table.malformed, facts),
    }


@pytest.mark.parametrize("seeds", [range(start, start + 40) for start in range(0, 160, 40)], ids=str)
def test_both_readers_agree_on_any_spelling_cut_and_block_size(tmp_path, monkeypatch, seeds):
    for seed in seeds:
        draw, text = random.Random(-seed), trace_text(seed)
        (path := tmp_path / f"{seed}.json").write_bytes(
            text[: draw.randrange(len(text))] if seed % 3 == 0 else text
        )
        with pytest.MonkeyPatch.context() as patch:
            cut_small(patch, draw.choice([700, 3000, 10**6]), draw.choice([1, 500]))
            assert contents(path, monkeypatch, "") == contents(path, monkeypatch, "python"), seed


def test_the_scanner_itself_reads_all_the_usual_spellings():
    text = trace_text(next(seed for seed in range(99) if random.Random(seed).choice([0, 1, 1]) == 0), 400)
    assert compiled.scan(text, 1).stop == len(text) - 1


def test_full_columns_lose_nothing(tmp_path, monkeypatch):
    events = (f'{{"ph":"X","name":"n{n % 20_000}","ts":{n},"dur":1}}' for n in range(70_000))
    (path := tmp_path / "many.json").write_text(f"[{','.join(events)}]")
    spans = contents(path, monkeypatch, "")["spans"]
    assert [(start, name) for _track, start, _end, name in spans] == [
        (n * 1000, f"n{n % 20_000}") for n in range(70_000)
    ]


@pytest.mark.parametrize(
    "name", ["train-text-level1/rank0_ascend_pt", "mlp-cann91", "cuda-alexnet", "deepep-train"]
)
def test_both_readers_agree_on_real_traces(shared, monkeypatch, name):
    path = max((shared / "captures" / name).rglob("*.json*"), key=lambda file: file.stat().st_size)
    assert contents(path, monkeypatch, "") == contents(path, monkeypatch, "python")


@pytest.mark.skipif(not shutil.which("cc") or os.name == "nt", reason="needs a compiler with the sanitisers")
def test_mutated_text_trips_no_sanitiser(tmp_path):
    """ASCEND_VIEWER_FUZZ_ROUNDS makes it run longer."""
    source, program = compiled.LIBRARY.parent, tmp_path / "fuzz"
    files = [Path(__file__).with_name("fuzz_scanner.c"), source / "scanner.c"]
    options = ["-std=c11", "-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    subprocess.run(["cc", *options, "-I", source, *files, "-o", program], check=True)
    (tmp_path / "sample").write_bytes(b"".join(trace_text(seed) for seed in range(20)))
    rounds = os.environ.get("ASCEND_VIEWER_FUZZ_ROUNDS", "40000")
    run = subprocess.run(
        [program, tmp_path / "sample", "1", rounds], capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stderr
    assert int(run.stdout) > 10_000
