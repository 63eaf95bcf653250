"""`viewer.api` keeps its names, arguments, attributes and tables."""

from operator import attrgetter

import pytest

from tests.released.inputs import snapshot
from tests.released.shapes import api_objects, signature, summary_of, table_dtypes
from viewer import api

RELEASED = snapshot("api")


def test_the_names_are_still_exported():
    assert [name for name in RELEASED["names"] if name not in api.__all__ or not hasattr(api, name)] == []
    assert [name for name in RELEASED["tables"] if name not in api.TABLES] == []


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_a_released_call_still_binds(name):
    now, released = signature(attrgetter(name)(api)), RELEASED["signatures"][name]
    positional = [each for each in released if each[1] != "KEYWORD_ONLY"]
    assert now[: len(positional)] == positional
    assert [each for each in released if each not in now] == []
    added = [each for each in now if each not in released]
    assert [added_name for added_name, kind, default in added if not (default or "VAR" in kind)] == []


def test_the_objects_keep_their_attributes(simulated):
    objects = api_objects(simulated["graph"])
    for kind, names in RELEASED["attributes"].items():
        assert [name for name in names if not hasattr(objects[kind], name)] == [], kind


def test_the_tables_keep_their_columns_and_dtypes(inputs, origin):
    for case, dtypes in snapshot("table_dtypes")[origin].items():
        path, name = case.split()
        with api.open_capture(inputs[path]) as capture:
            now = table_dtypes(capture.table(name))
        assert [item for item in now.items() if item[0] in dtypes] == list(dtypes.items()), case


def test_the_summary_is_what_the_command_prints(simulated):
    with api.open_capture(simulated["eager"]) as capture:
        assert capture.summary() == summary_of(simulated["eager"])


def test_a_run_opens_as_it_is_or_by_label_or_number(simulated):
    (run,) = api.find_runs(str(simulated["eager"]))
    opened = [api.open_capture(run), api.Capture(run)]
    opened += [api.open_capture(simulated["eager"], run=choice) for choice in (run.label, 1, "1")]
    assert [[source.number for source in capture.sources] for capture in opened] == [[0, 1]] * 5


def test_a_span_limits_a_table_and_a_slice_leads_to_its_arguments(simulated):
    with api.open_capture(simulated["eager"]) as capture:
        step = capture.table("steps", 1).iloc[1]
        kernels = capture.table("kernels", index=1, span=api.Span(step["start_ns"], step["end_ns"]))
        assert 0 < len(kernels) < len(capture.table("kernels", 1))
        kernel = kernels.iloc[0]
        assert capture.table("slices", 1).loc[kernel["slice"], "start_ns"] == kernel["start_ns"]
        assert "Task Id" in capture.slice_args(capture.load(1), kernel["slice"])


def test_failures_keep_their_classes(simulated, tmp_path):
    with pytest.raises(api.ViewerError) as failure:
        api.open_capture(tmp_path / "missing")
    assert failure.value.subject == str(tmp_path / "missing")
    with pytest.raises(ValueError, match="no-such-table"):
        api.open_capture(simulated["graph"]).table("no-such-table")
    progress = api.Progress(lambda text, share: progress.cancel())
    progress.report("Reading", 0.5)
    with pytest.raises(api.Cancelled):
        api.open_capture(simulated["graph"]).load(0, progress)
