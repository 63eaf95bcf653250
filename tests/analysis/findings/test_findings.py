from dataclasses import replace

import pytest

from tests.analysis.simulated import EAGER, FULL, PIECEWISE, healthy, simulate, small
from viewer.analysis.findings import find
from viewer.analysis.findings.remedies import REMEDIES
from viewer.analysis.totals import totals
from viewer.demo import Scenario
from viewer.model.arrays import Span

SITUATIONS = {
    "host_bound_eager": small(layers=8),
    "host_bound_piecewise": small(layers=24, mode=PIECEWISE, images=False, prompt_tokens=100, stacks=False),
    "graph_miss": small(
        layers=8,
        mode=FULL,
        batch=12,
        requests=12,
        stagger=1,
        capture_sizes=(1, 2, 4),
        images=False,
        stacks=False,
    ),
    "between_steps": healthy(async_scheduling=False, plant={"step_gap": 15}),
    "waiting_for_requests": small(requests=3, pause_ms=1500),
    "frontend": small(requests=3, frontend_ms=1500),
    "batch_limit": healthy(batch=16, requests=16, max_num_seqs=2),
    "chunked_prefill": healthy(batch=1, requests=2, steps=2, prompt_tokens=4096, max_num_batched_tokens=256),
    "encoder": small(mode=FULL, plant={"encoder": 400}),
    "synchronisation": healthy(mode=EAGER, plant={"sync_in_step": 30}),
    "slow_launch": small(launch_us=600),
    "compilation": small(plant={"compile": 600}, plant_steps=1),
    "ai_cpu": healthy(plant={"ai_cpu": 10}),
    "format_conversion": healthy(plant={"format": 10}),
    "exposed_communication": healthy(ranks=2, plant={"communication": 15}),
    "moe_wait": healthy(plant={"moe_wait": 40}),
}
FULL_MODE = '{"cudagraph_mode":"FULL_DECODE_ONLY"}'
FULL_DECODE = f"--compilation-config '{FULL_MODE}'"


@pytest.fixture(scope="module")
def eager(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("eager"), small(layers=8))[0]


def with_server(profile, **changes):
    return replace(profile, record=replace(profile.record, server=replace(profile.record.server, **changes)))


@pytest.mark.parametrize("name", SITUATIONS)
def test_the_top_finding_names_the_situation(tmp_path, name):
    profile, _truth = simulate(tmp_path, SITUATIONS[name])
    top, *others = find(profile)

    assert top.id == name
    assert all([top.title, top.evidence, top.remedy, top.gain.startswith("At most")])
    assert 0 < top.cost_ns <= totals(profile).window_ns
    assert profile.rank.slices.extent.start <= top.span.start < top.span.end <= profile.rank.slices.extent.end
    assert all(other.cost_ns <= top.cost_ns for other in others if other.alarm)


def test_a_healthy_capture_raises_no_alarm(tmp_path):
    findings = find(simulate(tmp_path, healthy())[0])
    assert [(finding.id, finding.alarm) for finding in findings] == [
        ("device_busy", False),
        ("unquantised_weights", False),
        ("larger_batch", False),
    ]
    assert "MatMul" in findings[0].evidence
    assert "bound by" in findings[0].evidence


@pytest.mark.parametrize("options", [{}, {"stacks": False}, {"worker_process": True}, {"v0": True}], ids=str)
def test_a_server_that_mostly_waits_is_never_host_bound(tmp_path, options):
    profile, _truth = simulate(tmp_path, small(layers=8, pause_ms=3000, **options))
    ids = [finding.id for finding in find(profile)]
    assert ids[0] == "waiting_for_requests"
    assert not [name for name in ids if "host_bound" in name or name == "between_steps"]
    assert totals(profile).serving_share > 3 * totals(profile).operator_share


@pytest.mark.parametrize("has_record", [True, False])
def test_the_v0_engine_is_told_to_move_to_v1_before_graph_flags(tmp_path, has_record):
    profile, _truth = simulate(tmp_path, Scenario(v0=True, layers=8, steps=6))
    top = find(profile if has_record else replace(profile, record=None))[0]
    assert (top.id, top.command) == ("host_bound_eager", "VLLM_USE_V1=1")
    assert "cudagraph" not in top.remedy


@pytest.mark.parametrize(
    ("version", "flags", "advice", "command"),
    [
        ("0.18.0", {"--enforce-eager": ""}, "Remove --enforce-eager and add", FULL_DECODE),
        ("0.18.0", {"--enforce-eager": "", "--compilation-config": FULL_MODE}, "it overrides", ""),
        ("0.18.0", {"--compilation-config": FULL_MODE}, "fell back", ""),
        ("0.18.0", None, "if it is set", FULL_DECODE),
        ("0.10.0rc1", {"--enforce-eager": ""}, "piecewise", ""),
        ("0.10.0rc1", {}, "Upgrade", ""),
    ],
)
def test_the_remedy_suits_the_version_and_the_flags(eager, version, flags, advice, command):
    top = find(with_server(eager, versions={"vllm_ascend": version}, flags=flags))[0]
    assert advice in top.remedy
    assert top.command == command


def test_a_range_has_its_own_findings(eager):
    prefill = eager.steps.row(0)
    ids = [finding.id for finding in find(eager, Span(prefill["start_ns"], prefill["end_ns"]))]
    assert "encoder" in ids
    assert "host_bound_eager" not in ids
    assert find(eager, Span(0, 1)) == []


def test_every_finding_has_a_fallback_remedy_and_is_documented(request):
    page = (request.config.rootpath / "docs/findings.md").read_text(encoding="utf-8")
    for name, remedies in REMEDIES.items():
        assert remedies[-1].when(None), name
        assert (remedies[-1].needs, remedies[-1].edit) == ((), None), name
        assert f"| `{name}` |" in page
