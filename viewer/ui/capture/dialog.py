"""Capture: profile a running server, and open the result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtWidgets import QWidget

from viewer.model.record import MetricsSample
from viewer.remote.observer import Controls, Observer, Stage
from viewer.remote.options import CaptureOptions, CaptureResult, LoadKind
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.capture.access import Access, keep_for_next_time
from viewer.ui.capture.capture_form import CaptureForm
from viewer.ui.capture.fields import with_footer
from viewer.ui.capture.live_metrics import LiveMetrics
from viewer.ui.capture.resuming_dialog import COLLECTING_STAGES, ResumingDialog
from viewer.ui.capture.run_page import Plan, RunPage
from viewer.ui.capture.workflow import Outcome
from viewer.ui.widgets.controls import Button

# By window, and in memory alone: a load's command may hold a secret.
_last_options: WeakKeyDictionary[QWidget, CaptureOptions] = WeakKeyDictionary()


class CaptureDialog(ResumingDialog):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(_("Capture a profile"), parent)
        self.form = CaptureForm()
        self.metrics: LiveMetrics | None = None  # while a capture runs
        self._controls = Controls()
        self._accesses: Sequence[Access] = ()
        start = Button(_("Capture"), self._start, "primary")
        page = with_footer(self.form, (self.form.plan, 1), Button(_("Close"), self.reject), start)
        self.set_form(page, start, self.form.servers[0].url)
        self.answer_for(self.form.checks.workflow)
        self.form.pending.resume_requested.connect(self.resume)
        self.workflow.sampled.connect(self._plot)
        if parent and parent in _last_options:
            self.form.fill(_last_options[parent])

    def offer_during(self, stage: Stage) -> None:
        assert self.run_page
        if not self.metrics:
            super().offer_during(stage)
            return
        self.metrics.set_profiling(stage is Stage.PROFILE)
        if stage is Stage.START:
            for access in reversed(self._accesses):
                keep_for_next_time(access.server)
        cancel = partial(Button, _("Cancel"), self.cancel_run)
        if stage is Stage.READY:
            start = Button(_("Start profiling"), self._controls.start.set, "primary")
            self.run_page.offer([cancel()], [start])
        elif stage is Stage.PROFILE:
            self.run_page.offer(
                [cancel()], [Button(_("Stop and collect"), self._controls.stop.set, "primary")]
            )
        elif stage is Stage.STOP:
            self.run_page.offer([Button(_("Collect later"), self._controls.collect_later.set)])
        elif stage not in COLLECTING_STAGES:
            self.run_page.offer([cancel()])
        elif self._controls.collect_later.is_set():  # it was pressed just as the server answered
            self.cancel_run()
        else:
            super().offer_during(stage)

    def _start(self) -> None:
        self.show_form()  # where a mistake is pointed at
        accesses = self.form.accesses()
        options = self.form.options() if accesses else None
        if not accesses or not options:
            return
        if parent := self.parentWidget():
            _last_options[parent] = replace(options, servers=tuple(access.server for access in accesses))
        self._accesses, self._controls, self.metrics = accesses, Controls(), LiveMetrics()
        self.run(
            RunPage(Plan(_stages_of(options)), self.metrics),
            partial(_capture, options, accesses, self._controls),
            partial(self._end, options),
            owes_stop=True,
        )

    def _plot(self, sample: MetricsSample) -> None:
        if self.metrics:
            self.metrics.add(sample)

    def _end(self, options: CaptureOptions, outcome: Outcome) -> None:
        self.metrics = None
        self.settle(lambda pending: pending.destination == str(options.destination), self._start, outcome)


def _stages_of(options: CaptureOptions) -> list[Stage]:
    load = options.load
    needed = {
        Stage.WARM_UP: load.kind.built_in and load.warm_up,
        Stage.BASELINE: load.baseline and (load.kind.built_in or load.kind is LoadKind.COMMAND),
        Stage.READY: load.kind is LoadKind.MANUAL,
        Stage.SWEEP: False,
        Stage.UPLOAD: False,
        **dict.fromkeys(COLLECTING_STAGES, options.collect),
    }
    return [stage for stage in Stage if needed.get(stage, True)]


def _capture(
    options: CaptureOptions,
    accesses: Sequence[Access],
    controls: Controls,
    observer: Observer,
    progress: Progress,
) -> CaptureResult:
    from viewer.remote.capture import capture

    servers = tuple(access.prepare() for access in accesses)
    return capture(replace(options, servers=servers), observer, progress, controls)
