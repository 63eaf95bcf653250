"""Nothing private survives in an anonymous report, and no figure changes."""

import html
import json
import re
from dataclasses import replace

import pytest

from tests.report.simulated import edit_record, load, rename, side, simulate, vllm_result
from viewer.analysis.compare.comparison import compare
from viewer.readers.sidecars.bench_results import read_bench_results
from viewer.report.anonymous import Anonymiser
from viewer.report.comparison_html import write_comparison
from viewer.report.html import write_report
from viewer.report.markdown import summary_markdown
from viewer.report.public_settings import public_setting
from viewer.support.notice import Notice

SECRETS = (
    *("wangfang", "npu-box-17", "corp.example", "10.20.30.40", "Secret Project", "Project", "merger", "张伟"),
    *("site-packages", "/mnt", "sk-12345", "jumpuser", "finance-bot", "my experiment", "experiment"),
)


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    folder = simulate(tmp_path_factory.mktemp("wangfang") / "my experiment")
    rename(
        folder,
        {
            "vllm/v1/": "/home/wangfang/env/lib/python3.11/site-packages/vllm/v1/",
            "vllm_ascend/": "/mnt/张伟/Secret Project/vllm-ascend/vllm_ascend/",
            "torch/nn/modules/module.py": "C:\\Users\\wangfang\\Secret Project\\hooks.py",
            "aten::embedding": "prompt: plan the merger",
            "aten::argmax": "send to npu-box-17 at 10.20.30.40:8000",
        },
    )

    def edit(record):
        record["label"] = "wangfang on npu-box-17"
        record["warnings"] = ["The server refused 'plan the merger'."]
        record["server"] |= {
            "url": "https://npu-box-17.corp.example:8000/v1",
            "ssh_host": "jumpuser@npu-box-17:2222",
            "model": "/mnt/Secret Project/Qwen2.5-7B",
            "profile_dir": "/home/wangfang/profiles",
            "environment": {"HCCL_IF_IP": "10.20.30.40", "TASK_QUEUE_ENABLE": "1"},
        }
        record["server"]["flags"] |= {
            "--api-key": "sk-12345",
            "--served-model-name": "finance-bot",
            "--chat-template": "You advise on the merger",
            "--compilation-config": '{"cache_dir": "/mnt/Secret Project/c", "level": 3}',
        }

    return edit_record(folder, edit)


def leaks(text):
    text = re.sub(r"<(style|script)>.*?</\1>", "", text, flags=re.DOTALL)
    text = html.unescape(text).replace("\\", "").replace("experimental", "")
    return [secret for secret in SECRETS if secret in text]


def test_report_and_markdown_hold_nothing_private(private, tmp_path):
    (profile,) = load(private)
    notice = Notice("{file} is cut short.", file=str(private / "trace_view.json"))
    profiles = [replace(profile, notices=(notice,))]
    pages = {}
    for anonymous in (False, True):
        write_report(
            profiles, tmp_path / "r.html", label="my experiment", anonymous=anonymous, notices=[notice]
        )
        pages[anonymous] = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert set(leaks(pages[False])) >= set(SECRETS) - {"jumpuser"}
    assert leaks(pages[True]) == []
    assert leaks(summary_markdown(profiles, anonymous=True)) == []
    assert re.findall('data-v="(.*?)"', pages[True]) == re.findall('data-v="(.*?)"', pages[False])
    for useful in (
        "vllm/v1/engine/core.py",
        "vllm_ascend/worker",
        "hooks.py",
        "Qwen2.5-7B",
        "--enforce-eager",
        "This capture is simulated",
    ):
        assert useful in pages[True]


def test_comparison_holds_nothing_private(private, tmp_path):
    results = [
        read_bench_results(vllm_result(tmp_path / "r.json", model_id=model))
        for model in ("/mnt/Secret Project/a", "/home/wangfang/b")
    ]
    comparison = compare(
        side(simulate(tmp_path / "plain"), results=results[0]), side(private, results=results[1])
    )
    write_comparison(comparison, tmp_path / "c.html", anonymous=True)
    page = (tmp_path / "c.html").read_text(encoding="utf-8")
    assert leaks(page) == []
    assert "--served-model-name" in page


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("see /data/a/b/kernel_details.csv.", "see <path>/kernel_details.csv."),
        ("D:\\runs\\x and ~/runs/y", "<path> and <path>"),
        ("group 192.168.1.7%eth0_60000", "group <host>%eth0_60000"),
        ("at fd00:12:34::7 or li@lab.example", "at <host> or <user>"),
        ("20.1 tokens/s at 12:30:45, POST /start_profile", None),
        ("c10d::allreduce_ and Qwen/Qwen2.5-7B and 7.7.0.1.238", None),
    ],
)
def test_patterns(text, public):
    assert Anonymiser([]).text(text) == (public or text)


def test_settings_keep_what_bears_on_speed():
    assert public_setting("--max-num-batched-tokens", "8192") == "8192"
    assert public_setting("--dtype", "bfloat16") == "bfloat16"
    assert public_setting("--host", "box") == "<removed>"
    config = public_setting(
        "--kv-transfer-config", '{"kv_role": "kv_producer", "kv_ip": "box", "a": ["/x/y"]}'
    )
    assert json.loads(config) == {"kv_role": "kv_producer", "kv_ip": "<removed>", "a": ["<removed>"]}
