"""Which part each kernel gets."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analysis.parts.models import DRAFT, GQA, GREEDY, HEAD, MLP, MODELS, frame_of, labelled
from viewer.analysis.parts.labels import find_parts, parts_of_types
from viewer.api import open_capture
from viewer.model.parts import PARTS, Part

# The parts of real rows, counted from 1. They are model-labelled.
REAL_ROWS = {
    "dense-fp16-decode-ge-graph-sampler-910b2": {
        "norm": "1 9 14 22 27",
        "attention": "2-8 15-21",
        "mlp": "10-13 23-26",
        "lm_head": "28",
        "sampling": "29-31",
        "other": "32-36",
    },
    "dense-w8a8-decode-lm-head-a3": {
        "attention": "1 13-27",
        "communication": "2 10 28 36 40",
        "norm": "3-4 11-12 29-30 37-38",
        "mlp": "5-9 31-35",
        "lm_head": "39 41-42",
    },
    "dense-w8a8-prefill-selected-rows-a3": {"attention": "1-2 5-11 14-16", "mlp": "3-4 12-13"},
    "linear-attention-mxfp8-decode-a5": {
        "norm": "1-2 25-26 33-34",
        "attention": "4-21 23",
        "communication": "3 22 24 31-32",
        "mlp": "27-30",
    },
    "moe-bf16-decode-graph": {
        "norm": "1 7 16 22",
        "attention": "2-6 17-21",
        "moe": "8-9 11-14 23-24 26-29",
        "communication": "10 15 25 30",
    },
    "mla-moe-w4a8-decode-lm-head-a3": {
        "norm": "1 27 52 57",
        "attention": "3-23",
        "communication": "2 24-26 29 33 35 38-39 44-47 53 55",
        "moe": "28 30-32 34 36-37 40-43 48-51",
        "lm_head": "58",
    },
    "sparse-attention-moe-w8a8-multistream-a3": {
        "norm": "1-2 22-23 25 42",
        "attention": "3-14 16-20",
        "communication": "15 21 24 32 35 37 39-40",
        "moe": "26-31 33-34 36 38 41",
    },
    "sampler-greedy-a3": {"communication": "1", "sampling": "2-10", "other": "11-20"},
}
NAMES = sorted({name for blocks, _layers in MODELS.values() for name, _part in labelled(blocks)})


def numbers(text):
    ranges = (piece.split("-") for piece in text.split())
    return [number for ends in ranges for number in range(int(ends[0]), int(ends[-1]) + 1)]


@pytest.mark.parametrize("folder", REAL_ROWS)
def test_real_rows_get_their_parts(captures, folder):
    found = open_capture(captures / "llm-rows" / folder).load().parts.part
    for part, rows in REAL_ROWS[folder].items():
        assert {row: PARTS[found[row - 1]] for row in numbers(rows)} == dict.fromkeys(numbers(rows), part)


@pytest.mark.parametrize("model", MODELS)
def test_each_family_gets_its_layers_and_parts(model):
    blocks, layers = MODELS[model]
    names, parts = zip(*labelled(blocks * 3), strict=True)
    found = find_parts(frame_of(names))
    assert list(found.runs["layers"]) == [layers] * 3
    # A sum just before a norm could as well be the residual's.
    wrong = {name for name, part, code in zip(names, parts, found.part, strict=True) if PARTS[code] != part}
    assert wrong <= {"Add"}


@pytest.mark.parametrize("before", [[], [GQA, MLP, HEAD, GREEDY]])
def test_a_draft_model_is_told_without_a_whole_run_of_the_model(before):
    names, parts = zip(*labelled([*before, DRAFT]), strict=True)
    assert tuple(PARTS[code] for code in find_parts(frame_of(names)).part) == parts


def test_a_hybrid_tells_its_kinds_of_layer():
    found = find_parts(frame_of([name for name, _part in labelled(MODELS["hybrid"][0])]))
    assert list(found.layers["linear"]) == [True, True, True, False] * 2
    assert found.layers_by_part == {Part.ATTENTION: 8, Part.MOE: 8}


@pytest.mark.parametrize(
    ("folder", "layers"),
    [("vllm-rocm-full-graph", 24), ("vllm-cuda-moe-run", 24), ("sglang-rocm-one-stall", 36)],
)
def test_gpu_runs_get_their_layer_counts(captures, folder, layers):
    assert open_capture(captures / folder).load().parts.layer_count == layers


@pytest.mark.parametrize(
    "folder", ["train-csv-only-cann83", "train-text-level1", "mlp-cann91", "cuda-alexnet"]
)
def test_what_is_no_language_model_being_served_gets_no_parts(captures, folder):
    parts = open_capture(captures / folder).load().parts
    assert (parts.found, parts.layer_count) == (False, None)


def test_totals_by_type_leave_products_in_other():
    types = [
        "MatMulV2",
        "FusedInferAttentionScore",
        "SwiGlu",
        "AddRmsNormBias",
        "rejection_greedy_sample_triton",
    ]
    assert parts_of_types(types) == ["other", "attention", "mlp", "norm", "sampling"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(NAMES), max_size=40))
def test_any_order_of_kernels_gives_sound_layers(names):
    found = find_parts(frame_of(names))
    edges = np.ravel([*found.layers.tuples("first", "stop")])
    assert len(found.part) == len(names)
    assert (np.diff([0, *edges, len(names)]) >= 0).all()
    assert set(found.layers["run"]) <= set(range(len(found.runs)))
