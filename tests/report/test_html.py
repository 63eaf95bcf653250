"""What the HTML report holds, without a browser."""

import json
import re

import numpy as np
import pytest

from tests.report.simulated import load, rename, simulate
from viewer.analysis.steps.statistics import step_span
from viewer.analysis.totals import totals
from viewer.present.overview import Scope
from viewer.present.tables import fill
from viewer.report import page
from viewer.report.html import MOST_RANKS_IN_DETAIL, write_report
from viewer.report.rank_section import rank_section
from viewer.report.timeline import Detail, timeline_data
from viewer.support.errors import Cancelled
from viewer.support.progress import Progress


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return load(simulate(tmp_path_factory.mktemp("capture")))[0]


def written(profiles, folder, **options):
    write_report(profiles, folder / "report.html", **options)
    return (folder / "report.html").read_text(encoding="utf-8")


def slices_of(data, origin):
    found = set()
    for row in (
        row for lane in data["lanes"] if lane["kind"] not in ("steps", "idle") for row in lane["rows"]
    ):
        gap, length, name = np.reshape(row, (-1, 3)).T
        end = origin + np.cumsum(gap + length)
        found.update(
            zip((end - length).tolist(), end.tolist(), (data["names"][n] for n in name), strict=True)
        )
    return found


def test_a_window_of_detail_holds_every_slice_exactly(profile):
    step, slices = step_span(profile, 5), profile.rank.slices
    data = timeline_data(profile, None, [Detail("step", "Step", step)], 2000)
    kept = slices_of(data, profile.origin_ns)
    wanted = {
        (*slices.span_of(index), slices.name_of(index))
        for index in np.flatnonzero((slices.start < step.end) & (slices.end > step.start))
        if slices.lane_of(index).kind != "overlap"
    }
    assert wanted <= kept
    assert len(kept) <= 2000 < len(slices)
    assert [window["complete"] for window in data["windows"]] == [False, True]


def test_a_window_too_large_for_the_file_says_so(profile):
    data = timeline_data(profile, None, [Detail("step", "Step", step_span(profile, 5))], 100)
    assert not data["windows"][1]["complete"]
    assert "left out" in data["windows"][1]["note"]


def test_a_range_scopes_figures_and_timeline(profile, tmp_path):
    span = step_span(profile, 5)
    html = written([profile], tmp_path, span=span)
    assert f'data-figure="idle_ns" data-v="{totals(profile, span).idle_ns}"' in html
    assert 'data-figure="steps" data-v="1"' in html
    whole = json.loads(re.search(r'>(\{"windows".*?)</script>', html)[1])["windows"][0]
    assert whole["end"] - whole["start"] == span.length


def test_simulated_data_is_labelled(profile, tmp_path):
    assert "Simulated data" in written([profile], tmp_path)


def test_detail_gives_way_to_the_size_limit(tmp_path, monkeypatch):
    profiles = load(rename(simulate(tmp_path / "capture"), {"SwiGlu": "长" * 5000}))
    full = len(written(profiles, tmp_path).encode())
    monkeypatch.setattr(page, "MAX_BYTES", full * 2 // 3)
    assert len(written(profiles, tmp_path).encode()) <= full * 2 // 3


def test_ranks_past_the_limit_keep_their_row(tmp_path, monkeypatch):
    assert MOST_RANKS_IN_DETAIL >= 16
    monkeypatch.setattr("viewer.report.html.MOST_RANKS_IN_DETAIL", 2)
    html = written(load(simulate(tmp_path / "capture", ranks=3, steps=3, requests=1)), tmp_path, first=2)
    assert "details for 2 of the 3 ranks" in html
    assert html.index("Rank 2, one of 3") < html.index("<template")
    assert all(f">Rank {number}</" in html.split('id="ranks"')[1] for number in range(3))
    assert len(re.findall(r'href="#at=verdict&amp;rank=', html)) == 2


def test_cancelling_leaves_no_file(profile, tmp_path):
    progress = Progress(lambda text, fraction: progress.cancel())
    with pytest.raises(Cancelled):
        write_report([profile], tmp_path / "report.html", progress=progress)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("vllm-cpu-host-only", "Device data is missing"),
        ("train-csv-only-cann83", "Operators ran for 28.6%"),
        ("vllm-ascend-graph-excerpt/op_statistic.csv", "no timed events"),
        ("cuda-alexnet", "the GPU was idle"),
    ],
)
def test_partial_captures_say_what_is_missing(captures, tmp_path, name, says):
    folder, _slash, file = name.partition("/")
    path = next((captures / folder).rglob(file)) if file else captures / folder
    html = written(load(path), tmp_path)
    assert says in html
    assert "Throughput and latency were not recorded" in html
    assert not re.search(r">(nan|None|-1 ns)\b", html)


def test_layers_are_merged_and_shapes_are_not_mistaken_for_numbers(profile):
    section = rank_section(Scope([profile], None), 0, 1, fill("markers", [profile]))
    layers = [name for name in section["flame"]["names"] if "DecoderLayer" in name]
    assert layers == ["nn.Module: Qwen2DecoderLayer"]
    assert "[1,896] [9728,896]" in [row[1].text for row in section["more_operators"][0].rows]
