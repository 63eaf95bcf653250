"""Advice as an edit of the launch line."""

import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.releases.lines import RELEASES, edits, line_of, text_of, texts
from viewer.releases import deployment, features
from viewer.releases.conflicts import TRAITS, conflicts, newer_release_note
from viewer.releases.edits import Edit, apply_edit, apply_edits
from viewer.releases.shell import changes_text, compare_lines
from viewer.releases.version import Release, Version

MTP = """-sc '{"method":"mtp","num_speculative_tokens":1}'"""
NGRAM = """-sc '{"method":"ngram","num_speculative_tokens":3}'"""
PRODUCER = """--kv-transfer-config '{"kv_role":"kv_producer"}'"""
SAME, REFUSED = "", None


def added(line, edit):
    changed = apply_edit(line, edit)
    return changed and changes_text(compare_lines(line, changed))


def graphs(sizes, mode=""):
    whole = {**({"cudagraph_mode": mode} if mode else {}), "cudagraph_capture_sizes": sizes}
    return f"--compilation-config '{json.dumps(whole, separators=(',', ':'))}'"


def key(name, value="true"):
    return f"""--additional-config '{{"{name}":{value}}}'"""


@pytest.mark.parametrize(
    ("name", "release", "options", "expected"),
    [
        ("async_scheduling", "0.11.0", "", "--async-scheduling"),
        ("async_scheduling", "0.10.0", "", REFUSED),
        ("async_scheduling", "0.11.0", MTP, REFUSED),
        ("async_scheduling", "0.13.0", MTP, "--async-scheduling"),
        ("async_scheduling", "0.13.0", NGRAM, REFUSED),
        ("async_scheduling", "0.13.0", "-pp 2", REFUSED),
        ("async_scheduling", "0.13.0", "--distributed-executor-backend ray", REFUSED),
        ("async_scheduling", "0.18.0", "", SAME),
        ("async_scheduling", "0.18.0", NGRAM, REFUSED),
        ("async_scheduling", "0.18.0", "-pp 2 --no-async-scheduling", "--async-scheduling"),
        ("async_scheduling", "", MTP, REFUSED),
        ("cpu_binding", "0.9.1", "", key("enable_cpu_binding")),
        ("cpu_binding", "0.10.2rc1", "", REFUSED),
        ("cpu_binding", "0.11.0rc0", "", REFUSED),
        ("cpu_binding", "0.11.0rc1", "", key("enable_cpu_binding")),
        ("cpu_binding", "0.18.0", "", SAME),
        ("cpu_binding", "0.18.0", key("enable_cpu_binding", "false"), key("enable_cpu_binding")),
        ("api_servers", "0.13.0", "-dp 8", "--api-server-count 4"),
        ("api_servers", "0.18.0", "-dp 8", SAME),
        ("api_servers", "0.18.0", "-dp 8 -dpl 2 -dph", "--api-server-count 4"),
        ("api_servers", "0.18.0", "--headless", REFUSED),
        ("media_cache", "0.18.0", "", SAME),
        ("media_cache", "0.18.0", "--mm-processor-cache-gb 0", "--mm-processor-cache-gb 4"),
        ("flashcomm", "0.18.0", "--enforce-eager -tp 2", "VLLM_ASCEND_ENABLE_FLASHCOMM1=1"),
        ("flashcomm", "0.23.0", "--enforce-eager -tp 2", key("enable_flashcomm1")),
        ("flashcomm", "0.23.0", "--enforce-eager", REFUSED),
        ("flashcomm", "0.35.0", "--enforce-eager -tp 2", REFUSED),
        ("flashcomm", "", "--enforce-eager -tp 2", REFUSED),
        ("fused_mc2", "0.11.0", "-dp 16 -ep", REFUSED),
        ("fused_mc2", "0.18.0", "-dp 16 -ep", "VLLM_ASCEND_ENABLE_FUSED_MC2=1"),
        ("fused_mc2", "0.18.0", "-dp 16", REFUSED),
        ("fused_mc2", "0.18.0", "-dp 16 -tp 4 -ep", REFUSED),
        ("shared_expert_overlap", "0.23.0", f"-ep {key('enable_fused_mc2', 1)}", REFUSED),
        ("balance_scheduling", "0.18.0", "-dp 2", "VLLM_ASCEND_BALANCE_SCHEDULING=1"),
        (
            "balance_scheduling",
            "0.26.0",
            "-dp 2",
            key("scheduler_config", '{"enable_balance_scheduling":true}'),
        ),
        ("balance_scheduling", "0.26.0", f"-dp 2 {key('enable_balance_scheduling')}", SAME),
        ("balance_scheduling", "0.18.0", "", REFUSED),
        ("balance_scheduling", "0.18.0", f"-dp 2 {PRODUCER}", REFUSED),
        ("full_graphs", "0.10.2", "--enforce-eager", REFUSED),
        ("full_graphs", "0.18.0", "--enforce-eager --runner pooling", REFUSED),
        ("full_graphs", "0.23.0", "", SAME),
        ("full_graphs", "0.18.0", "--enforce-eager -cc $MINE", REFUSED),
        (
            "full_graphs",
            "0.18.0",
            "--enforce-eager --max-num-seqs 6",
            graphs([1, 2, 4, 6], "FULL_DECODE_ONLY"),
        ),
    ],
)
def test_what_each_release_is_offered(name, release, options, expected):
    assert added(line_of(f"vllm serve m {options}", release), Edit(name)) == expected


@pytest.mark.parametrize(
    ("edit", "options", "expected"),
    [
        (Edit("graph_sizes", (12,)), "--max-num-seqs 12", graphs([1, 2, 4, 8, 12])),
        (Edit("graph_sizes", (8,)), "--max-num-seqs 12", SAME),
        (Edit("graph_sizes", (30,)), "--cudagraph-capture-sizes 4 24", "--cudagraph-capture-sizes 4 24 30"),
        (Edit("graph_sizes", tuple(range(9, 21))), graphs([8]), graphs([8, 11, 14, 17, 20])),
        (Edit("batch_limit", 30), "--max-num-seqs 12", "--max-num-seqs 32"),
        (Edit("batch_limit", 30), f"--max-num-seqs 8 {graphs([8, 48])}", "--max-num-seqs 48"),
        (
            Edit("batch_limit", 20),
            f"--max-num-seqs 8 {graphs([8])}",
            f"--max-num-seqs 24 {graphs([8, 16, 24])}",
        ),
        (Edit("batch_limit", 900), "--enforce-eager --max-num-batched-tokens 256", REFUSED),
        (Edit("nz_weights", 1), "", SAME),
        (Edit("nz_weights", 2), "", key("weight_nz_mode", 2)),
        (Edit("task_queue", 2), "", REFUSED),
        (Edit("task_queue", 2), "--enforce-eager", "TASK_QUEUE_ENABLE=2"),
    ],
)
def test_sizes_limits_and_modes(edit, options, expected):
    assert added(line_of(f"vllm serve m {options}", "0.23.0"), edit) == expected


def test_a_variable_that_the_release_ignores_is_not_taken_for_the_setting():
    line = line_of("VLLM_ASCEND_ENABLE_FUSED_MC2=1 vllm serve m -dp 2 -ep", "0.35.0")

    assert added(line, Edit("fused_mc2")) == key("enable_fused_mc2", 1)


def test_a_switch_from_a_config_file_is_turned_off_and_not_just_left_out(tmp_path):
    (config := tmp_path / "c.yaml").write_text("enforce-eager: true\nmax-num-seqs: 8")
    line = line_of(f"vllm serve m --config {shlex.quote(str(config))}", "0.18.0")

    words = shlex.split(text_of(apply_edit(line, Edit("full_graphs"))))

    assert "--no-enforce-eager" in words
    assert "--enforce-eager" not in words


def test_of_two_edits_that_clash_the_first_stays():
    line, first = line_of("vllm serve m --enforce-eager -ep", "0.23.0"), Edit("fused_mc2")

    assert apply_edits(line, [first, Edit("shared_expert_overlap")])[1] == (first,)


def test_a_release_newer_than_the_tables_is_said_to_be():
    newest = features.NEWEST_CHECKED["vllm_ascend"]

    assert "newer" in newer_release_note(Release({"vllm_ascend": f"0.{newest.minor + 1}.0rc1"}))
    assert newer_release_note(Release({"vllm_ascend": f"0.{newest.minor}.3"})) == ""


def test_the_conflicts_name_exactly_the_known_traits():
    assert {name for conflict in features.CONFLICTS for name in conflict.traits.split()} == set(TRAITS)


def leaves(line):
    def walk(path, value):
        if isinstance(value, dict):
            return {
                name: leaf
                for key, item in value.items()
                for name, leaf in walk(f"{path}.{key}", item).items()
            }
        return {path: value}

    found = dict(line.variables)
    for name in line.options:
        found |= walk(name, line.at(name))
    return found


# The only settings of the user's that an edit may change or take out.
GRAPH_PLACES = ("--enforce-eager", "cudagraph", "TASK_QUEUE_ENABLE", "ASCEND_LAUNCH_BLOCKING", ".level")
MAY_CHANGE = {
    **dict.fromkeys(("full_graphs", "piecewise_graphs", "use_v1"), GRAPH_PLACES),
    **dict.fromkeys(("graph_sizes", "more_graph_sizes", "mtp"), ("capture",)),
    "flashcomm": ("capture", "FLASHCOMM1"),
    "batch_limit": ("capture", "--max-num-seqs"),
    "token_budget": ("--max-num-batched-tokens",),
    "async_scheduling": ("--no-async-scheduling",),
    "task_queue": ("TASK_QUEUE_ENABLE",),
    "launch_blocking_off": ("ASCEND_LAUNCH_BLOCKING",),
    "cpu_binding": ("enable_cpu_binding",),
    "api_servers": ("--api-server-count",),
    "media_cache": ("--mm-processor-cache-gb",),
    "nz_weights": ("ENABLE_NZ",),
}


def start_up_failures(line):
    """The best-known failures, written apart from the tables and from the text alone."""
    text, version = text_of(line), line.release.version() or Version(0, 11)
    eager = any(word in text for word in ("--enforce-eager", '"NONE"')) or (
        ("-O0" in text or "level 0" in text or '"level":0' in text) and "cudagraph_mode" not in text
    )
    is_async = " --async-scheduling" in text
    failures = {
        "queue": "TASK_QUEUE_ENABLE=2" in text and not eager,
        "async and drafts": is_async and "--speculative-config" in text and version < (0, 12),
        "async and ngram": is_async and "ngram" in text and version < (0, 31),
        "async and stages": is_async and "--pipeline-parallel-size" in text and version < (0, 15),
        "async and ray": is_async and "backend ray" in text and version < (0, 19),
        "headless": "--headless" in text and "--api-server-count 4" in text,
        "sizes twice": "--cudagraph-capture-sizes" in text
        and "cudagraph_capture_sizes" in text
        and version > (0, 12),
    }
    return {name for name, fails in failures.items() if fails}


@settings(max_examples=150)
@given(texts(), st.sampled_from(RELEASES), edits())
def test_advice_loses_no_setting_and_adds_no_conflict(text, release, chosen):
    old = line_of(text, release)

    new, held = apply_edits(old, chosen)
    written = text_of(new)

    before, after = leaves(old), leaves(new)
    free = [word for edit in held for word in MAY_CHANGE.get(edit.name, ())]
    assert not [
        name for name in before if after.get(name) != before[name] and not any(w in name for w in free)
    ]
    assert set(deployment.listed_sizes(old) or ()) <= set(deployment.listed_sizes(new) or ())
    full_batch = old.number(features.BATCH_LIMIT) * deployment.tokens_per_request(old)
    working = min(max(deployment.graph_sizes(old), default=0), full_batch)
    budget = old.number(features.TOKEN_BUDGET) - deployment.size_unit(new)
    assert max(deployment.graph_sizes(new), default=0) >= min(working, budget)
    assert set(conflicts(new)) <= set(conflicts(old))
    assert start_up_failures(new) <= start_up_failures(old)
    assert "SECRET" not in written
    assert leaves(line_of(written, release)) == after


@settings(max_examples=60)
@given(texts(), st.sampled_from(RELEASES), st.integers(2, 700))
def test_a_new_batch_limit_lies_on_a_captured_size(text, release, wanted):
    old = line_of(text, release)

    new = apply_edit(old, Edit("batch_limit", wanted))

    if new not in (None, old) and deployment.has_graphs(new):
        assert new.number(features.BATCH_LIMIT) * deployment.tokens_per_request(
            new
        ) in deployment.graph_sizes(new)
