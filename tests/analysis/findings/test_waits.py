"""Waiting is not slow host code, and a running kernel is not always useful work."""

from dataclasses import replace

import pytest

from tests.analysis.findings.situations import alarms, capture, pins_cpus, server, words
from tests.analysis.simulated import EAGER, small
from viewer.analysis.findings import find
from viewer.analysis.verdict import Diagnosis
from viewer.demo.incidents import Incident, Place

CONSUMER = {"--kv-transfer-config": '{"kv_connector":"MooncakeConnectorV1","kv_role":"kv_consumer"}'}
WAITS = {
    "rank_agreement": [
        Incident(Place.PREPARING, 30, ("vllm/v1/worker/dp_utils.py(40): coordinate_batch_across_dp",)),
        Incident(Place.PREPARING, 24, operator="c10d::allreduce_"),
    ],
    "kv_connector": [
        Incident(Place.AFTER_FORWARD, 40, ("lmcache/integration/vllm/adapter.py(7): wait_for_save",)),
        Incident(Place.PREPARING, 28, ("vllm_ascend/distributed/store.py(61): start_load_kv",)),
    ],
    "pipeline_wait": [
        Incident(Place.PREPARING, 35, ("vllm/distributed/parallel_state.py(800): recv_tensor_dict",)),
        Incident(Place.PREPARING, 45, operator="gloo:recv"),
    ],
    "structured_output": [
        Incident(Place.SAMPLING, 9, ("xgrammar/matcher.py(3): apply",), blocking_call="aclrtMemcpy"),
    ],
    "synchronisation": [
        Incident(Place.PREPARING, 9, ("offload/cpu.py(3): swap",), blocking_call="aclrtMemcpy2dAsync"),
        Incident(Place.PREPARING, 7, blocking_call="aclrtMemcpyBatchAsync"),
        Incident(Place.END, 8, ("vllm_ascend/x.py(3): count_kept",), "aten::item", "aclrtSynchronizeStream"),
        Incident(Place.END, 8, (), "aten::_to_copy", "aclrtMemcpy"),
    ],
    "slow_plugin": [Incident(Place.SAMPLING, 30, ("site-packages/guard/filters.py(12): screen",))],
    "host_standstill": [Incident(Place.PREPARING, 30, ("vllm/x.py(3): fetch", "threading.py(327): wait"))],
}
CASES = [(name, incident) for name, incidents in WAITS.items() for incident in incidents]


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)), ids=[name for name, _incident in CASES])
def test_a_wait_is_named_and_not_told_to_pin_cpus(tmp_path, seed, case):
    name, incident = case
    top = alarms(tmp_path, server(seed, stacks=bool(incident.frames), incidents=(incident,)))[0]
    assert (top.id, top.pattern) == (name, "steady")
    assert not pins_cpus(top)
    assert not top.command
    if incident.frames and name != "structured_output":
        assert incident.frames[0].rpartition(" ")[2] in words(top)


def test_a_second_wait_costs_nothing_without_async_scheduling(tmp_path):
    scenario = server(20, stacks=True, async_scheduling=False, incidents=(WAITS["synchronisation"][2],))
    assert "synchronisation" not in [finding.id for finding in alarms(tmp_path, scenario)]


@pytest.mark.parametrize(("file", "is_the_users"), [("vllm_ascend/x.py", False), ("my_rules/x.py", True)])
def test_only_the_users_own_synchronisation_is_theirs_to_rewrite(tmp_path, file, is_the_users):
    read = Incident(Place.END, 8, (f"{file}(3): count_kept",), "aten::item", "aclrtSynchronizeStream")
    top = alarms(tmp_path, server(20, stacks=True, incidents=(read,)))[0]
    assert top.id == "synchronisation"
    assert (".item()" in top.remedy, "newer release" in top.remedy) == (is_the_users, not is_the_users)
    assert "ASCEND_LAUNCH_BLOCKING" not in top.remedy


def test_a_long_stop_in_an_eager_forward_pass_is_not_launch_bound(tmp_path):
    scenario = server(21, mode=EAGER, incidents=(Incident(Place.AFTER_FORWARD, 90),))
    top = alarms(tmp_path, scenario, flags=CONSUMER)[0]
    assert top.id == "host_standstill"
    assert "KV connector" in top.remedy
    assert "(inferred)" in top.remedy


def test_one_slow_function_of_vllm_is_named_in_place_of_the_cpus(tmp_path):
    slow = Incident(Place.PREPARING, 30, ("vllm/v1/worker/block_table.py(80): commit_block_table",))
    top = alarms(tmp_path, server(22, stacks=True, incidents=(slow,)))[0]
    assert top.id == "between_steps"
    assert "commit_block_table" in top.remedy
    assert not pins_cpus(top)


@pytest.mark.parametrize(("stages", "expected"), [("1", "between_steps"), ("4", "pipeline_wait")])
@pytest.mark.parametrize("stacks", [True, False])
def test_a_stage_waits_between_its_steps_for_the_other_stages(tmp_path, stages, expected, stacks):
    scenario = server(23, stacks=stacks, worker_process=True, async_scheduling=False, plant={"step_gap": 30})
    top = alarms(tmp_path, scenario, flags={"--pipeline-parallel-size": stages})[0]
    assert top.id == expected


def test_a_stage_that_reads_its_output_back_still_waits_for_the_others(tmp_path):
    read_back = Incident(Place.END, 0.1, (), "aten::_to_copy", "aclrtMemcpy")
    options = {"worker_process": True, "async_scheduling": False, "plant": {"step_gap": 40}}
    scenario = server(25, stacks=False, incidents=(read_back,), **options)
    assert alarms(tmp_path, scenario, flags={"--pipeline-parallel-size": "2"})[0].id == "pipeline_wait"


@pytest.mark.parametrize(("ms", "pins"), [(6, True), (45, False)])
def test_without_stacks_a_phase_too_long_for_ordinary_code_is_not_told_to_pin_cpus(tmp_path, ms, pins):
    scenario = server(26, stacks=False, layers=2, incidents=(Incident(Place.PREPARING, ms + 4),))
    top = next(finding for finding in alarms(tmp_path, scenario) if finding.id == "between_steps")
    assert pins_cpus(top) == pins
    assert ("Capture with stacks" in top.evidence) != pins


@pytest.mark.parametrize(("flags", "waits"), [(CONSUMER, True), ({}, False)])
def test_without_stacks_a_decode_nodes_pauses_are_waits_for_the_prefill_node(tmp_path, flags, waits):
    pauses = Incident(Place.ENGINE, 90, steps=(4, 8))
    scenario = server(
        27, stacks=False, scopes=False, annotations=False, worker_process=True, incidents=(pauses,)
    )
    top = alarms(tmp_path, scenario, flags=flags, record=lambda r: replace(r, requests=(), metrics=()))[0]
    assert (top.id == "kv_transfer") == waits
    assert not pins_cpus(top)


@pytest.mark.parametrize(("flags", "expected"), [(CONSUMER, "kv_transfer"), ({}, "frontend")])
def test_a_request_that_is_sent_and_does_not_start_is_held_up(tmp_path, flags, expected):
    scenario = server(24, batch=1, requests=3, steps=3, frontend_ms=600)
    assert alarms(tmp_path, scenario, flags=flags)[0].id == expected


@pytest.mark.parametrize(
    ("kernel", "core", "beside", "expected"),
    [
        ("TopKTopPSample", "AI_VECTOR_CORE", False, ["sampling"]),
        ("SortWithIndex", "AI_VECTOR_CORE", False, ["sampling"]),
        ("MaskedScatter", "AI_CPU", False, ["ai_cpu"]),
        ("MaskedScatter", "AI_CPU", True, []),
        ("TransData", "AI_VECTOR_CORE", True, []),
        ("aiv_all_gather_half", "AI_VECTOR_CORE", False, ["exposed_communication"]),
        ("RunAicpuRpcSrvLaunch", "AI_CPU", True, []),
        ("DispatchGmmCombineDecode", "MIX_AIC", False, []),
    ],
)
def test_a_kernel_costs_what_nothing_hides(tmp_path, kernel, core, beside, expected):
    place = Place.SAMPLING if expected == ["sampling"] else Place.AFTER_FORWARD
    incident = Incident(place, 3.5, kernel=kernel, on_device=True, core=core, beside=beside)
    found = alarms(tmp_path, server(len(kernel), incidents=(incident,)))
    assert [finding.id for finding in found] == expected
    assert not any("quantis" in finding.remedy for finding in found)


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [("DispatchFFNCombine", "moe_wait"), ("aiv_all_reduce_half", "exposed_communication")],
)
def test_the_calls_that_outlast_their_like_are_waiting(tmp_path, kernel, expected):
    calls = [Incident(Place.AFTER_FORWARD, ms, kernel=kernel, on_device=True) for ms in (9, 0.3, 0.3, 0.3)]
    (top,) = alarms(tmp_path, server(25, incidents=tuple(calls)))
    assert top.id == expected
    assert "(inferred)" in top.evidence
    assert not top.command


def test_two_faults_come_in_the_order_of_their_cost(tmp_path):
    for number, (agreeing, sampling) in enumerate([(45, 12), (32, 20)]):
        incidents = (
            Incident(Place.PREPARING, agreeing, operator="c10d::allreduce_"),
            Incident(Place.SAMPLING, sampling, kernel="ApplyTopKTopP", on_device=True),
        )
        found = [finding.id for finding in alarms(tmp_path / str(number), server(26, incidents=incidents))]
        assert found[:2] == ["rank_agreement", "sampling"][:: -1 if number else 1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"late_ms": 3}, "host_bound_eager"), ({"late_ms": 60}, "exposed_communication")],
    ids=["a little behind", "far behind"],
)
def test_an_eager_rank_that_waits_for_a_peer_as_slow_as_itself_is_host_bound(tmp_path, options, expected):
    scenario = small(layers=6, ranks=2, late_rank=1, requests=1, images=False, stacks=False, **options)
    top = find(capture(tmp_path, scenario)[0])[0]
    assert top.id == expected
    assert ("FULL_DECODE_ONLY" in top.command) == (expected == "host_bound_eager")


def test_a_rank_that_waits_for_a_peer_is_promised_no_gain_of_its_own(tmp_path):
    scenario = server(31, ranks=2, late_rank=1, steps=6)
    findings = Diagnosis(capture(tmp_path, scenario, record=lambda _record: None)[:1]).findings(0)
    assert findings[0].id == "exposed_communication"
    assert [finding.speedup for finding in findings] == [None] * len(findings)


def test_prefill_beside_a_peer_as_slow_as_itself_is_host_bound_too(tmp_path):
    sizes = {"layers": 4, "requests": 8, "steps": 1, "prompt_tokens": 60, "frontend_ms": 1}
    found = alarms(tmp_path, small(ranks=2, late_rank=1, late_ms=3, images=False, stacks=False, **sizes))
    assert {"host_bound_prefill", "exposed_communication"} & {each.id for each in found} == {
        "host_bound_prefill"
    }


def test_waits_in_collectives_do_not_make_decode_steps_look_uneven(tmp_path):
    scenario = small(layers=6, ranks=4, requests=1, steps=12, images=False, stacks=False, level=0)
    assert list(capture(tmp_path, scenario)[0].steps["kind"][1:]) == ["decode"] * 12
