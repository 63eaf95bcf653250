"""The changes on the left; on the right, the step that they would give under the measured one."""

from viewer.analysis.replay.prediction import Replay
from viewer.present.what_if.answer import Answer, answer
from viewer.present.what_if.choices import Choices, choices_for
from viewer.support.i18n import _
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.view import View
from viewer.ui.views.what_if.chart import StepsChart
from viewer.ui.views.what_if.controls import Controls
from viewer.ui.widgets.cards import Card, Figure
from viewer.ui.widgets.explained import Explained
from viewer.ui.widgets.layout import column, holding, row, scrolling
from viewer.ui.widgets.legend import Legend
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP, MARGIN

_CONTROLS_WIDTH = 350
_LEAST_TABLE_HEIGHT = 130


class WhatIfView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.controls = Controls()
        self.figures = [Figure("") for _tile in range(3)]
        self.text = Label(wrap=True, selectable=True)
        self.chart = StepsChart()
        self.legend = Legend()
        self.path = DataTable(name="critical_path", tools=False)
        self.shown: Answer | None = None
        self._replay: Replay | None = None
        self._job = Job(self)

        self.path.setMinimumHeight(_LEAST_TABLE_HEIGHT)
        self._steps = Card(_("The typical step"), self.chart)
        self._steps.header.addWidget(self.legend)
        summary = Card("", row(*((figure, 1) for figure in self.figures)), self.text)
        result = column(summary, self._steps, (Card("", self.path), 1), spacing=GAP)
        side = scrolling(self.controls)
        side.setFixedWidth(_CONTROLS_WIDTH)
        self.area = Explained(holding(row(side, (scrolling(holding(result)), 1), spacing=GAP)))
        self.area.explain(_("What if"), _("Replaying the typical step…"))
        self.setLayout(column(self.area, margin=MARGIN))
        self.controls.changed.connect(self._ask)
        document.all_loaded.connect(self.invalidate)

    def refresh(self) -> None:
        profile, span, ranks = self.document.profile, self.document.range, self.document.all_profiles
        if profile is not None:
            self._replay = None
            self._job.start(lambda progress: choices_for(profile, span, ranks or [], progress), self._offer)

    def _offer(self, choices: Choices) -> None:
        if choices.missing:
            self.area.explain(_("No step to replay"), choices.missing)
            return
        self._replay = choices.replay
        self._steps.title.setText(choices.title)
        self.controls.offer(choices)
        self._ask()

    def _ask(self) -> None:
        replay, edits = self._replay, self.controls.edits
        if replay is not None:
            self._job.start(lambda progress: answer(replay, edits), self._show)

    def _show(self, shown: Answer | None) -> None:
        self.shown = shown
        if shown is None or self._replay is None:
            return
        for figure, tile in zip(self.figures, shown.tiles, strict=True):
            figure.name.setText(tile.title)
            figure.set_value(tile.text, tile.detail)
        self.text.setText(shown.text)
        self.chart.set_pictures(shown.pictures)
        self.legend.set_entries(shown.legend)
        self.path.set_sheet(shown.path, [self._replay.profile])
        self.area.explain("", None)
