"""One registry feeds every surface."""

import re

import pandas as pd
import pytest

from tests.report.simulated import simulate
from viewer.api import open_capture
from viewer.cli.main import main
from viewer.model.groups import Groups
from viewer.present.sheet import Column, Kind, Sheet
from viewer.present.tables import TABLES, Entry
from viewer.report.html import write_report
from viewer.report.markdown import summary_markdown
from viewer.report.text import summary_text
from viewer.support.units import format_duration
from viewer.ui.views.document import Document
from viewer.ui.views.tables.view import TablesView


def cores(profile, span):
    totals = profile.rank.kernels.gathered("core", duration_ns=Groups.sum)
    return Sheet(totals, [Column("core", "Core"), Column("duration_ns", "Busy", Kind.DURATION)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("capture"), ranks=2, steps=3, requests=1)


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([*map(str, arguments)])
    return stop.value.code


def test_a_registered_table_is_on_every_surface(folder, tmp_path, monkeypatch, qtbot):
    monkeypatch.setitem(TABLES, "cores", Entry("Time by core", f"{__name__}:cores", brief=True))
    capture = open_capture(folder)
    profile = capture.load()
    rows = capture.table("cores").to_numpy().tolist()
    texts = [[core, format_duration(time)] for core, time in rows]
    assert len(rows) > 1
    assert sum(time for _core, time in rows) == profile.rank.kernels["duration_ns"].sum()

    assert run("export", folder, "--table", "cores", "--rank", 0, "-o", tmp_path / "command.csv") == 0
    assert pd.read_csv(tmp_path / "command.csv")[["core", "duration_ns"]].to_numpy().tolist() == rows

    write_report([profile], tmp_path / "report.html")
    table = (tmp_path / "report.html").read_text(encoding="utf-8").split('data-table="cores"')[1]
    cells = re.findall(r'<td[^>]*>([^<]*)</td><td[^>]* data-v="(\d+)">', table.split("</table>")[0])
    assert [[core, int(time)] for core, time in cells] == rows

    for summary in (summary_text("", [profile]), summary_markdown([profile])):
        assert all(re.search(rf"{core}[ |]+{time}", summary) for core, time in texts)

    view = TablesView(Document(capture, profile))
    qtbot.addWidget(view)
    view.chooser.setCurrentIndex(view.chooser.findData("cores"))
    view.show()
    model = view.table.model
    qtbot.waitUntil(lambda: model.rowCount() > 0)
    assert [[model.index(row, at).data() for at in (0, 1)] for row in range(model.rowCount())] == texts
    view.table.export_csv(tmp_path / "window.csv")
    qtbot.waitUntil((tmp_path / "window.csv").exists)
    assert (tmp_path / "window.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()


@pytest.mark.parametrize("name", TABLES)
def test_python_and_the_command_offer_the_same_rows(folder, tmp_path, name):
    rows = open_capture(folder).table(name)
    only = () if TABLES[name].per_capture else ("--rank", 0)
    status = run("export", folder, "--table", name, *only, "-o", tmp_path / "table.csv")
    assert (len(pd.read_csv(tmp_path / "table.csv")) if status == 0 else 0) == len(rows)


def test_tables_with_only_a_device_id_go_by_it(tmp_path, capsys):
    header = "Device_id,Name,Type,Accelerator Core,Start Time(us),Duration(us)"
    rows = [f"{device},Add,Add,AI_CORE,{start},5" for device in (2, 3) for start in (10, 30)]
    (tmp_path / "kernel_details.csv").write_text("\n".join([header, *rows]))
    assert run("summary", tmp_path) == 0
    assert re.findall("== (.*) ==", capsys.readouterr().out) == ["Device 2", "Device 3"]
