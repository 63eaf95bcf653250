"""The sweep that the window and the command line share. It blocks; run it on any thread."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from viewer.analysis.sweep.search import next_load
from viewer.model.record import ServerRecord
from viewer.model.sweep import Interruption, Sweep
from viewer.remote.context import Context
from viewer.remote.fetch.delivery import require_free_destination
from viewer.remote.load.bodies import Bodies
from viewer.remote.load.runner import load_record, proxy_target
from viewer.remote.observer import Observer, Stage
from viewer.remote.server.address import parse_address
from viewer.remote.server.instance import Instance
from viewer.remote.sweep.captures import capture_levels
from viewer.remote.sweep.levels import LevelRunner
from viewer.remote.sweep.options import SweepOptions
from viewer.remote.sweep.plan import plan_of
from viewer.store.sweeps import sweep_folder, write_sweep
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress


def run_sweep(
    options: SweepOptions, observer: Observer | None = None, progress: Progress | None = None
) -> Sweep:
    """Raises `StageError` or `Cancelled`. However it ends, no request stays open and each level is saved."""
    context = Context(observer, progress)
    with ExitStack() as stack:
        if not options.destination.exists():
            stack.callback(_remove_if_empty, options.destination)
        with context.stage(Stage.CHECK):
            parse_address(options.server.url)
            bodies = Bodies(options.load)
            _require_unused(options.destination)
            instance = stack.enter_context(Instance(options.server, context))
            sweep, runner = _prepare(options, instance, bodies, context)
        if options.load.warm_up:
            with context.stage(Stage.WARM_UP):
                runner.warm_up()
        with context.stage(Stage.SWEEP):
            try:
                for sweep in _run_levels(options, sweep, runner):  # noqa: B020
                    sweep = _keep(sweep, options, context)
            except Cancelled:
                if sweep.levels:
                    _keep(replace(sweep, interruption=Interruption.CANCELLED), options, context)
                raise
    if options.profile and sweep.finished:
        for made in capture_levels(options, sweep, context):
            sweep = _keep(replace(sweep, captures=(*sweep.captures, made)), options, context)
    return sweep


def _run_levels(options: SweepOptions, sweep: Sweep, runner: LevelRunner) -> Iterator[Sweep]:
    """The sweep as it stands after each level."""
    given = iter(options.levels)

    def following() -> float | None:
        return next(given, None) if options.levels else next_load(sweep.levels, sweep.slo, options.most)

    while load := following():
        level = runner.run(load)
        levels = tuple(sorted((*sweep.levels, level), key=lambda each: each.load))
        yield (sweep := replace(sweep, levels=levels, interruption=level.interruption))
        if level.interruption:
            return
    yield replace(sweep, finished=True)


def _keep(sweep: Sweep, options: SweepOptions, context: Context) -> Sweep:
    sweep = replace(sweep, warnings=tuple(context.warnings))
    context.observer.on_sweep(sweep)  # first, so that a full disk loses no figure
    write_sweep(options.destination, sweep)
    return sweep


def _prepare(
    options: SweepOptions, instance: Instance, bodies: Bodies, context: Context
) -> tuple[Sweep, LevelRunner]:
    assert instance.client
    instance.log_in()
    instance.reach()
    instance.model = instance.client.model()
    target = (instance.client, instance.model)
    if options.load.url:
        target = proxy_target(instance, options.load.url)
    bodies.settle(target[0].has_route)
    if not any(route.streaming for route in bodies.routes) and any(o.figure != "e2e" for o in options.slo):
        raise ViewerError(
            "SLO",
            _("These answers come in one piece, so they have no first token and no time per token."),
            _("Limit the end-to-end latency instead, as in e2e_p99=200ms."),
        )
    if options.profile:  # better refused now than after the sweep
        instance.discover()
        instance.require_profiling(on_trust=bool(instance.launch.profile_dir or options.server.profile_dir))
        instance.describe(instance.profile_dir)
    elif not instance.may_be_elsewhere:
        with suppress(ViewerError):  # the launch options sharpen the advice, but the URL is enough
            instance.discover()
    sweep = Sweep(
        label=options.label,
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        server=ServerRecord(
            url=instance.client.url,
            ssh_host=options.server.ssh or None,
            model=target[1],
            versions={"vllm": instance.version} if instance.version else {},
            flags=instance.launch.flags,
            environment=instance.launch.environment,
        ),
        load=replace(load_record(options.load, options.load.requests), concurrency=None),
        slo=options.slo,
    )
    sweep = replace(sweep, server=context.observer.given_launch().onto(sweep.server))
    runner = LevelRunner(options, instance.client, target, bodies, context)
    if not context.observer.confirm_load(plan_of(options, sweep, target[0].url, bodies.routes)):
        raise Cancelled
    return sweep, runner


def _require_unused(destination: Path) -> None:
    if sweep_folder(destination):
        raise ViewerError(
            destination, _("This folder already holds another sweep."), _("Choose a new or empty folder.")
        )
    require_free_destination(destination)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
