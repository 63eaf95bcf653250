"""The profiled window: start, load, and the one stop that follows whatever happens."""

import time
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from viewer.remote.context import Context
from viewer.remote.fetch.outputs import State, group_runs, list_outputs
from viewer.remote.load.figures import profiler_overhead
from viewer.remote.load.runner import LoadRunner, Measurement
from viewer.remote.load.traffic import Traffic
from viewer.remote.observer import Controls, Stage
from viewer.remote.options import CaptureOptions, LoadKind
from viewer.remote.profiling.switch import Stops, Switch
from viewer.remote.profiling.watch import FolderWatch
from viewer.remote.server.instance import Instance
from viewer.remote.transport.background import TICK_SECONDS, in_background
from viewer.store.pending import Journal, Profiling
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.units import format_size


class ProfiledRun:
    def __init__(
        self,
        instances: Sequence[Instance],
        journal: Journal,
        options: CaptureOptions,
        controls: Controls,
        context: Context,
    ) -> None:
        self._instances = instances
        self._journal = journal
        self._options = options
        self._controls = controls
        self._context = context
        self._switches = [Switch(item, journal, index) for index, item in enumerate(instances) if item.client]
        self._watches: list[FolderWatch] = []

    def run(self, runner: LoadRunner) -> None:
        """What was measured goes into the journal's record."""
        traffic = runner.new_traffic()
        earlier_warnings = len(self._context.warnings)
        with ExitStack() as cleanup:
            cleanup.callback(self._keep_warnings, earlier_warnings)
            cleanup.callback(traffic.end)
            if self._options.load.kind is LoadKind.MANUAL:
                self._await_start(runner, traffic)
            measurement = None
            try:
                with self._context.stage(Stage.START):
                    runner.lead_in(traffic)
                    self._note_earlier_outputs(cleanup)
                    self._start()
                with self._context.stage(Stage.PROFILE):
                    measurement = runner.measure(traffic, _("Profiling"), self._must_end)
            finally:
                # Nothing that can fail or wait may come before this line.
                stops = Stops(
                    [switch for switch in self._switches if switch.is_on], self._options.stop_timeout
                )
                self._see_off(stops, traffic, measurement)
            self._explain(measurement, traffic)
            self._await_stops(stops)

    def _await_start(self, runner: LoadRunner, traffic: Traffic) -> None:
        with self._context.stage(Stage.READY):
            sampler = runner.sample(traffic)
            try:
                while not self._controls.start.wait(TICK_SECONDS):
                    self._context.progress.check()
            finally:
                sampler.finish()

    def _note_earlier_outputs(self, cleanup: ExitStack) -> None:
        for index, instance in enumerate(self._instances):
            earlier = list_outputs(instance.host, instance.profile_dir)
            # Older releases answer a second start with 200, and our stop would end the other profile.
            workers = instance.process.family if instance.process else ()
            own_runs = group_runs(
                item for item in earlier if item.pid in workers and item.began > (instance.started or 0) - 2
            )
            latest = own_runs[-1].outputs if own_runs else ()
            unfinished = bool(latest) and all(
                item.state is State.COLLECTING and item.readable for item in latest
            )
            if unfinished and not self._options.ignore_unfinished:
                raise ViewerError(
                    instance.title,
                    _("Someone else seems to be profiling this server: {name} is unfinished.").format(
                        name=latest[0].name
                    ),
                    _("Wait until they stop. If a failed capture left it, use --ignore-unfinished."),
                )
            names = tuple(item.name for item in earlier)
            self._journal.update_instance(index, earlier_outputs=names)
            self._watches.append(FolderWatch(instance, names))
            cleanup.callback(self._watches[-1].end)

    def _start(self) -> None:
        self._context.progress.check()
        starts = [in_background(partial(item.start, self._options.start_timeout)) for item in self._switches]
        interrupted, deadline, early = False, None, list[Stops]()
        while not all(start.done() for start in starts):
            try:
                if wait(starts, TICK_SECONDS * 4).not_done and self._context.progress.cancelled:
                    self._context.hold_on(
                        _("Waiting for the answer to the start, so that the stop can follow it.")
                    )
                # One server's slow start must not keep the others' profilers on beyond the time cap.
                if running := [switch for switch in self._switches if switch.is_on]:
                    deadline = deadline or time.monotonic() + self._options.cap_seconds
                    if time.monotonic() > deadline and not all(start.done() for start in starts):
                        early.append(Stops(running, self._options.stop_timeout))
            except KeyboardInterrupt:  # the answer decides whether a stop is owed
                interrupted = True
        for stops in early:
            stops.see_off(self._context)
        if interrupted:
            raise KeyboardInterrupt
        for start in starts:
            start.result()
        if early:
            raise ViewerError(
                self._instances[0].title,
                _("The servers did not all start within the time cap, so each was stopped."),
                _("Try again, or raise the cap (--max-seconds)."),
            )

    def _must_end(self) -> bool:
        free = min(
            (watch.free_bytes for watch in self._watches if watch.free_bytes is not None), default=None
        )
        if free is not None and free < self._options.min_free_bytes:
            self._context.warn(
                _("The profile was ended early, because only {size} was free on the server's disk.").format(
                    size=format_size(free)
                )
            )
            return True
        return self._controls.stop.is_set()

    def _see_off(self, stops: Stops, traffic: Traffic, measurement: Measurement | None) -> None:
        try:
            traffic.end()
            if stops.count:
                self._context.observer.on_stage(Stage.STOP)
            self._keep(measurement, stops.sent_ns)
        finally:
            stops.see_off(self._context)
        if measurement is None:
            with self._context.naming(Stage.STOP):
                stops.conclude(self._context)

    def _keep(self, measurement: Measurement | None, stopped_ns: int) -> None:
        record = replace(self._journal.pending.record, profile_stopped_ns=stopped_ns)
        if measurement:
            record = replace(
                record,
                profile_started_ns=measurement.start_ns,
                profiled=measurement.figures,
                profiler_overhead=profiler_overhead(measurement.figures, record.unprofiled),
                requests=tuple(
                    replace(request, ended_ns=request.ended_ns or stopped_ns)
                    for request in measurement.requests
                ),
                metrics=measurement.metrics,
            )
        with suppress(ViewerError):  # it stays in memory, and may still reach the destination
            self._journal.update(record=record)

    def _keep_warnings(self, first: int) -> None:
        with suppress(ViewerError):
            warnings = tuple(self._context.warnings[first:])
            self._journal.update(record=replace(self._journal.pending.record, warnings=warnings))

    def _explain(self, measurement: Measurement, traffic: Traffic) -> None:
        if trouble := traffic.trouble():
            self._context.warn(trouble, traffic.last_words)
        if measurement.capped and self._options.load.kind is not LoadKind.TIMER and not self._options.delay:
            self._context.warn(
                _("The profile was ended at its time cap of {seconds:g} s (--max-seconds).").format(
                    seconds=self._options.cap_seconds
                )
            )
        figures = measurement.figures
        if figures and figures.source == "metrics" and not (figures.output_tokens or figures.prompt_tokens):
            self._context.warn(_("The server counted no tokens during the profile, so it was probably idle."))

    def _await_stops(self, stops: Stops) -> None:
        """The server writes, and perhaps analyses, before it answers. That can take half an hour."""
        began = time.monotonic()
        with self._context.naming(Stage.STOP):
            while self._options.collect and not self._controls.collect_later.is_set():
                if stops.wait(TICK_SECONDS * 2):
                    break
                minutes, seconds = divmod(int(time.monotonic() - began), 60)
                self._context.progress.report(
                    _("The server is writing the profile: {elapsed} so far, {size} written").format(
                        elapsed=f"{minutes}:{seconds:02}",
                        size=format_size(sum(watch.new_bytes for watch in self._watches)),
                    )
                )
            stops.conclude(self._context)
            for switch in self._switches:
                if switch.failed or switch.state is Profiling.STOPPED:
                    self._check_health(switch.instance)

    def _check_health(self, instance: Instance) -> None:
        assert instance.client
        with suppress(ViewerError):
            if instance.client.health().is_success:
                return
        self._context.warn(
            _(
                "{server} is not healthy after the stop. Read its log. "
                "If a worker crashed, restart it with Python stacks off."
            ).format(server=instance.title)
        )
