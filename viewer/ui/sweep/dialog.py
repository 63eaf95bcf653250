"""Sweep: find the load that a server can carry, and open the result."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtWidgets import QWidget

from viewer.model.sweep import Sweep
from viewer.remote.observer import Observer, Stage
from viewer.remote.sweep.options import SweepOptions
from viewer.remote.sweep.workflow import run_sweep
from viewer.store.sweeps import sweep_folder
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.capture.access import Access, keep_for_next_time
from viewer.ui.capture.fields import with_footer
from viewer.ui.capture.resuming_dialog import ResumingDialog
from viewer.ui.capture.run_page import Plan, RunPage
from viewer.ui.capture.workflow import Outcome
from viewer.ui.sweep.chart import SweepChart
from viewer.ui.sweep.form import SweepForm
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.text import Label

_last_options: WeakKeyDictionary[QWidget, SweepOptions] = WeakKeyDictionary()  # by window


class SweepDialog(ResumingDialog):
    """`captured` gives the sweep's folder, however it ended, if a level finished."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(_("Sweep the load"), parent)
        self.form = SweepForm()
        self.chart: SweepChart | None = None  # while a sweep runs
        start = Button(_("Next"), self._start, "primary")
        note = Label(_("You will see what is to be sent before it starts."), "muted", wrap=True)
        self.set_form(
            with_footer(self.form, (note, 1), Button(_("Close"), self.reject), start),
            start,
            self.form.server.url,
        )
        self.workflow.swept.connect(self._plot)
        if parent and parent in _last_options:
            self.form.fill(_last_options[parent])

    def _start(self) -> None:
        self.show_form()  # where a mistake is pointed at
        if not (options := self.form.options()):
            return
        if parent := self.parentWidget():
            _last_options[parent] = options
        self.chart = SweepChart(Sweep(slo=options.slo))
        stages = [Stage.CHECK, *[Stage.WARM_UP] * options.load.warm_up, Stage.SWEEP]
        work = partial(_sweep, options, self.form.server.access())
        self.run(RunPage(Plan(stages), self.chart), work, partial(self._end, options), owes_stop=True)

    def _plot(self, sweep: Sweep) -> None:
        if self.chart:
            self.chart.set_sweep(sweep)

    def _end(self, options: SweepOptions, outcome: Outcome) -> None:
        self.chart = None
        if sweep_folder(options.destination):
            keep_for_next_time(options.server)
            self.captured.emit(options.destination)
        if outcome.result:
            self.accept()
        else:  # one of its captures may have been left to stop or to collect
            self.settle(
                lambda pending: pending.destination.startswith(str(options.destination)), self._start, outcome
            )


def _sweep(options: SweepOptions, access: Access, observer: Observer, progress: Progress) -> Sweep:
    return run_sweep(replace(options, server=access.prepare()), observer, progress)
