"""From the menu, through the plan and the live chart, to a stored sweep."""

import json

from tests.analysis.sweep.levels import level, sweep_of
from tests.standins.waiting import wait_until
from viewer.analysis.sweep.slo import parse_slo
from viewer.store.sweeps import write_sweep
from viewer.ui.sweep.view import SweepView


def prepare(person, vllm, levels):
    form = person.command("sweep").form
    form.server.url.setText(vllm.url)
    form.levels.setText(levels)
    form.load.requests.setValue(8)
    form.load.max_tokens.setValue(4)
    form.load.warm_up.setChecked(False)
    return form


def opened(person):
    person.wait(lambda: person.window.page and isinstance(person.window.page.content, SweepView))
    person.settle()
    return person.window.page.content


def test_a_sweep_shows_its_plan_and_then_its_answer(person, start_vllm):
    vllm = start_vllm(slots=2, token_seconds=0.06)
    form = prepare(person, vllm, "2, 4")
    form.slo.setText("quick")
    person.press("Next")
    person.see("not a limit on latency")
    form.slo.setText("e2e_p50=60s")

    person.press("Next")
    person.see("At most 16 in all")
    assert not vllm.events("request")
    person.press("Start the sweep")

    opened(person)
    assert "The best level within the SLO is concurrency 2" in person.text
    assert "--max-num-seqs 4" in person.text
    assert person.command("sweep").form.levels.text() == "2, 4"
    person.press("Close")


def test_levels_are_drawn_as_they_finish_and_outlive_a_cancel(person, start_vllm):
    vllm = start_vllm(token_seconds=0.005)
    form = prepare(person, vllm, ", ".join(map(str, range(8, 200))))
    form.load.max_tokens.setValue(40)
    person.press("Next")
    person.press("Start the sweep")
    person.wait(lambda: person.dialog.chart.plot.curves[0].points)

    person.press("Cancel")

    assert opened(person).sweep.levels[0].load == 8
    person.press("Close")
    assert "The sweep was cancelled" in person.text
    assert wait_until(
        lambda: 'running{engine="0",model_name="smol"} 0.0' in vllm.send("GET", "/metrics").text
    )


def test_a_stored_sweep_opens_again_and_exports(person, tmp_path):
    write_sweep(tmp_path, sweep_of(level(2, 4), level(4, 4), level(8, 4), slo=parse_slo(["ttft_p99=50ms"])))

    person.window.open_path(tmp_path)

    view = opened(person)
    curve = view.chart.plot.curves[0]
    assert ([point.tone for point in curve.points], curve.limit_ns) == (["", "better", "worse"], 50e6)
    assert person.window.menus.commands["export"].isEnabled()
    view.save(tmp_path / "sweep.json")
    person.settle()
    assert json.loads((tmp_path / "sweep.json").read_text())["best"] == {"concurrency": 4}
