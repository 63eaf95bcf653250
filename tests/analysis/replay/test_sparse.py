"""Whatever a trace lacks, a prediction is either sound or absent."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.analysis.sketches import DECODE, DUMMY, EMPTY, FRAMES, PREFILL, SCOPES, WAIT, Sketch, write
from viewer.analysis.replay.edits import OverlapHost, PeersOnTime, RemoveSync
from viewer.analysis.replay.graphs_on import GraphsOn
from viewer.api import open_capture
from viewer.model.causes import ExecutionMode
from viewer.present.what_if.answer import answer
from viewer.present.what_if.choices import choices_for
from viewer.support.progress import Progress

EDITS = [GraphsOn(), GraphsOn(ExecutionMode.PIECEWISE), OverlapHost(), RemoveSync(), PeersOnTime()]
SKETCHES = st.builds(
    Sketch,
    plan=st.lists(st.sampled_from([PREFILL, *[DECODE] * 5, DUMMY, EMPTY, WAIT]), max_size=6).map(
        lambda plan: (DECODE, *plan, DECODE)
    ),
    mode=st.sampled_from(["eager", "piecewise", "full_graph"]),
    frames=st.sampled_from([FRAMES, (), ("execute_model",)]),
    scopes=st.sampled_from([SCOPES, ()]),
    layers=st.integers(1, 3),
    kernel_us=st.sampled_from([1, 40, 400]),
    between_us=st.sampled_from([200, 3000]),
    without=st.sampled_from([(), ("FusedInferAttentionScore",), ("Cast", "GatherV2")]),
    samplers=st.integers(0, 1),
    logits=st.booleans(),
    table=st.booleans(),
    links=st.sampled_from([("ids", "launch_flows", "operator_flows"), ("ids",), ("operator_flows",), ()]),
    queue=st.booleans(),
    runtime=st.booleans(),
    replay_tasks=st.booleans(),
    update_calls=st.booleans(),
    runs_ahead=st.booleans(),
    worker=st.booleans(),
    kept=st.sampled_from([(0, 1), (0, 1), (0, 0.9)]),
)


@settings(max_examples=12, phases=[Phase.generate])
@given(SKETCHES, st.lists(st.sampled_from(EDITS), unique=True))
def test_an_answer_or_a_reason(tmp_path_factory, sketch, edits):
    write(folder := tmp_path_factory.mktemp("sketch"), sketch)
    choices = choices_for(open_capture(folder).load(), None, [], Progress())
    if choices.missing:
        return
    shown = answer(choices.replay, [*edits, *(each.scaled(0) for each in choices.scalables[-2:])])
    assert 0 < shown.prediction.profiled.low <= shown.prediction.profiled.high
    assert shown.path.rows["share"].sum() == pytest.approx(1)
    assert all(
        box.left + box.width < 1.001
        for each in shown.pictures
        for lane in each.lanes.values()
        for box in lane
    )
    for scalable in choices.scalables[:1]:
        answer(choices.replay, [each.scaled(0) for each in choices.scalables] + [scalable.scaled(10)])
