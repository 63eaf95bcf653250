"""Nothing private survives in an anonymous report, and no figure changes."""

import html
import json
import re
import types
import typing
from dataclasses import fields, is_dataclass, replace
from itertools import count

import pytest

from tests.report.simulated import load, rename, simulate
from viewer.analysis.compare.comparison import compare
from viewer.analysis.compare.entrant import Entrant
from viewer.analysis.compare.lineup import line_up
from viewer.analysis.compare.side import Side
from viewer.analysis.findings import find
from viewer.model.record import CaptureRecord
from viewer.model.sweep import Objective, Sweep
from viewer.present.summary import summarise
from viewer.present.tables import TABLES, fill
from viewer.report.anonymous import Anonymiser
from viewer.report.anonymous.names import TraceNames
from viewer.report.anonymous.removals import Removals
from viewer.report.anonymous.settings import public_model, public_npu_smi, public_settings
from viewer.report.comparison_html import write_comparison
from viewer.report.html import write_report
from viewer.report.lineup_html import write_lineup
from viewer.report.markdown import summary_markdown
from viewer.report.sweep import write_sweep_report
from viewer.support.notice import Notice

PLANTED = re.compile(r"(?i)zq[a-z]+qz")
IN_TRACE = {
    "vllm/v1/engine/": "/home/zquserqz/env/lib/python3.11/site-packages/vllm/v1/engine/",
    "vllm_ascend/worker/": "/mnt/张伟/zqfolderqz one/vllm-ascend/vllm_ascend/worker/",
    "torch/nn/modules/module.py": "C:\\Users\\zqwindowsqz\\zqfileqz.py",
    "_build_attention_metadata": "zqfunctionqz",
    "Qwen2MLP": "ZqmoduleqzMLP",
    "aten::embedding": "prompt: plan the zqpromptqz",
    "aten::argmax": "zqscopeqz",
    "SwiGlu": "ZqkernelqzSwiGlu",
    "aclrtSynchronize": "aclrtSynchronizeZqruntimeqz",
    '"Stream ': '"Stream zqlaneqz ',
    "DT_BF16": "zqtypeqz",
}


def planted(kind, value, numbers):
    """`value` with a marker of its own in every text that its type allows, whatever fields it has."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is str:
        return "zq" + "".join(chr(ord("a") + int(digit)) for digit in str(next(numbers))) + "qz"
    if origin is types.UnionType:
        return planted(arguments[0], value, numbers)
    if origin is dict:
        return {**(value or {}), planted(str, "", numbers): planted(arguments[1], None, numbers)}
    if origin in (tuple, list):
        return origin([planted(arguments[0], value[0] if value else None, numbers), *(value or ())[1:]])
    if is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        return kind(
            **{
                each.name: planted(hints[each.name], getattr(value, each.name, None), numbers)
                for each in fields(kind)
            }
        )
    return kind(1) if value is None and kind in (int, float, bool) else value


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return load(simulate(tmp_path_factory.mktemp("plain"), steps=4))


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    folder = simulate(tmp_path_factory.mktemp("zqpathqz"), steps=4)
    trace = next(folder.rglob("trace_view.json"))
    trace.write_text(
        trace.read_text(encoding="utf-8").replace('"Stream ', IN_TRACE['"Stream ']), encoding="utf-8"
    )
    (profile,) = load(rename(folder, {old: new for old, new in IN_TRACE.items() if old != '"Stream '}))
    numbers = count()
    record = planted(CaptureRecord, profile.record, numbers)
    flags = {
        "--kv-transfer-config": '{"kv_role": "kv_both", "extra_config": {"peers": ["zqjsonqz"]}}',
        "--additional-config": '{"zqkeyqz": 1, "mode": "zqchoiceqz"}',
        "--served-model-name": "zqservedqz",
        "--model": "/data/zqweightsqz/Qwen2.5-7B-zqtunedqz",
    }
    variables = {"VLLM_DP_MASTER": "zqvariableqz", "VLLM_ZQNAMEQZ": "1"}
    server = replace(
        record.server, flags=record.server.flags | flags, environment=record.server.environment | variables
    )
    info = replace(
        profile.rank.info,
        host="zqhostqz",
        level="zqlevelqz",
        environment={"HCCL_SOCKET_IFNAME": "zqinfoqz"},
        versions={"torch_npu": "2.7.1+zqbuildqz"},
    )
    notice = Notice("{file} is cut short.", file="zqnoticeqz.json")
    rank = replace(profile.rank, info=info)
    return [
        replace(
            profile, rank=rank, record=replace(record, server=server), notices=(notice,), label="zqlabelqz"
        )
    ]


def outputs(plain, private, folder, anonymous):
    notices = [Notice("{file} is cut short.", file="/zqcaptureqz/trace_view.json")]
    write_report(private, folder / "r.html", label="zqtitleqz", anonymous=anonymous, notices=notices)
    sides = Side("a", [plain]), Side("zqsideqz", [private], [private[0].record], notices)
    write_comparison(compare(*sides), folder / "c.html", anonymous=anonymous)
    pages = [(folder / name).read_text(encoding="utf-8") for name in ("r.html", "c.html")]
    return [*map(html.unescape, pages), summary_markdown(private, anonymous=anonymous, notices=notices)]


@pytest.fixture(scope="module")
def public(plain, private, tmp_path_factory):
    return outputs(plain, private, tmp_path_factory.mktemp("public"), anonymous=True)


def test_no_marker_survives_and_the_plain_report_shows_them(plain, private, public, tmp_path):
    assert [PLANTED.findall(text) + re.findall("张伟|site-packages", text) for text in public] == [[], [], []]
    report, comparison, summary = outputs(plain, private, tmp_path, anonymous=False)
    record = private[0].record
    server = record.server
    shown = (
        IN_TRACE,
        server.url,
        server.model,
        server.flags,
        server.versions,
        server.environment,
        record.warnings,
    )
    assert set(PLANTED.findall(repr([*shown[0].values(), *shown[1:]]))) - {"zqtypeqz"} <= set(
        PLANTED.findall(report)
    )
    assert all("zqjsonqz" in text and "zqvariableqz" in text for text in (comparison, summary))
    assert re.findall('data-v="(.*?)"', public[0]) == re.findall('data-v="(.*?)"', report)


def test_no_marker_is_left_for_a_section_that_is_added_later(private):
    profile = Anonymiser(private).profile(private[0])
    assert not PLANTED.findall(repr([profile.record, profile.rank.info, profile.rank.slices.names]))
    assert not [name for name in TABLES if PLANTED.search(str(fill(name, [profile]).rows.records()))]


def test_what_is_useful_stays_and_the_rest_is_listed(public):
    report, comparison, summary = public
    useful = (
        "vllm/v1/engine/core.py",
        "vllm_ascend/worker",
        "Qwen2.5-7B",
        "--enforce-eager",
        "kv_both",
        "›SwiGlu",
    )
    assert [text for text in useful if text not in report] == []
    assert all("vllm serve Qwen2.5-7B-‹" in re.sub(r"<[^>]*>|'", "", text) for text in (report, summary))
    for text in (report, comparison, summary):
        assert "--served-model-name" in text.split("What was removed")[1]


def test_our_own_words_stay_for_a_user_called_min(plain, tmp_path, monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: "min")
    profile = replace(plain[0], rank=replace(plain[0].rank, source="/home/min/run"))
    write_report([profile], tmp_path / "r.html", anonymous=True)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert ">Min<" in page
    assert "/min" not in page


def figures(value):
    """Everything but the texts, which may quote a name."""
    if isinstance(value, dict):
        return {key: item if key in ("id", "launch_line") else figures(item) for key, item in value.items()}
    return [*map(figures, value)] if isinstance(value, list) else isinstance(value, str) or value


@pytest.mark.parametrize("name", ["train-text-level1", "train-csv-only-cann83", "vllm-rocm-full-graph"])
def test_real_captures_keep_their_figures_their_advice_and_nearly_all_names(captures, name):
    profile = load(captures / name)[0]
    public = Anonymiser([profile]).profile(profile)
    assert figures(summarise([public])) == figures(summarise([profile]))
    assert [each.remedy for each in find(public)] == [each.remedy for each in find(profile)]
    assert public.rank.info.level == profile.rank.info.level
    assert [len(fill(name, [public]).rows) for name in TABLES] == [
        len(fill(name, [profile]).rows) for name in TABLES
    ]
    assert sum("‹" in each for each in public.rank.slices.names) < 0.15 * len(profile.rank.slices.names)


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("/home/min/vllm/vllm/v1/core.py(3): step", "vllm/v1/core.py(3): step"),
        ("/home/vllm/min/run.py(3): score", "‹code1›(3): ‹code2›"),
        ("acme/net.py(3): forward", "‹code1›(3): forward"),
        ("vllm/model_executor/models/acme.py(3): forward", "vllm/model_executor/models/‹1›.py(3): forward"),
        ("plan the merger", "‹name1›"),
        ("/data/min/run", "‹name1›"),
        ("send_10.20.30.40", "‹name1›"),
        ("send_to_npu-node-3", "‹name1›"),
        ("user_13812345678", "‹name1›"),
        ("张伟", "‹name1›"),
        ("nn.Module: Acme_3", "nn.Module: ‹name1›_3"),
        ("aten::min", None),
        ("prepare input", None),
        ("execute_context_1(sq34sk34sqsq1156sqsk1156)_generation_0(0)", None),
    ],
)
def test_names(name, public):
    assert TraceNames(Removals(), {"min", "npu-node-3"}).name(name) == (public or name)


@pytest.mark.parametrize(
    ("name", "value", "stays"),
    [
        ("--max-num-batched-tokens", "8192", True),
        ("--cudagraph-capture-sizes", "1 2 4 8", True),
        ("--dtype", "bfloat16", True),
        ("PYTORCH_NPU_ALLOC_CONF", "expandable_segments:True", True),
        ("CPU_AFFINITY_CONF", "1,npu0:0-7", True),
        (
            "--compilation-config",
            '{"cudagraph_mode":"FULL_DECODE_ONLY","cudagraph_capture_sizes":[1,2]}',
            True,
        ),
        ("--host", "node", False),
        ("VLLM_DP_MASTER", "worker", False),
        ("VLLM_DP_MASTER", "10.20.30.40", False),
        ("--api-key", "123456", False),
    ],
)
def test_settings(name, value, stays):
    assert public_settings({name: value}, Removals()) == {name: value if stays else "‹value1›"}


def test_a_host_inside_json_goes_under_any_key():
    (config,) = public_settings(
        {"--kv-transfer-config": '{"extra": {"store": "master"}}'}, Removals()
    ).values()
    assert json.loads(config) == {"extra": {"store": "‹value1›"}}


def test_the_model_and_the_chip_stay_recognisable():
    models = {
        "Qwen/Qwen3-30B-A3B": "Qwen/Qwen3-30B-A3B",
        "min/DeepSeek-R1-W8A8": "DeepSeek-R1-W8A8",
        "/m/bot": "‹model1›",
    }
    assert {model: public_model(model, Removals()) for model in models} == models
    assert public_npu_smi("| 0     910B4   | OK |\n| 0  0 | 1234 | my_job | 100 |") == "| 0 910B4 |"


@pytest.mark.parametrize("ending", ["html", "md", "json"])
def test_no_marker_survives_in_a_sweep(tmp_path, ending):
    sweep = replace(planted(Sweep, None, count()), slo=(Objective("ttft", "p99", 1),))
    for anonymous in (False, True):
        write_sweep_report(sweep, tmp_path / "zqfolderqz", tmp_path / f"s.{ending}", anonymous=anonymous)
        assert bool(PLANTED.search((tmp_path / f"s.{ending}").read_text(encoding="utf-8"))) != anonymous


def test_no_marker_survives_among_several_runs(plain, private, tmp_path):
    profiles = (plain[0], private[0], private[0])
    lineup = line_up([Entrant.of_capture("zqrunqz", profile) for profile in profiles])
    for anonymous in (False, True):
        write_lineup(lineup, tmp_path / "runs.html", anonymous=anonymous)
        assert bool(PLANTED.search((tmp_path / "runs.html").read_text(encoding="utf-8"))) != anonymous
