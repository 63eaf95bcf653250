"""Whether a capture from a server would work. Nothing here starts a profile or sends load."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from viewer.remote.context import Context
from viewer.remote.observer import Observer
from viewer.remote.options import MIN_FREE_BYTES
from viewer.remote.server.advice import setting_checks
from viewer.remote.server.instance import Instance, beside
from viewer.store.servers import Server
from viewer.support.check import Check, Status
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.units import format_size

_ROOMY_BYTES = 10 * 10**9


def check_server(
    server: Server, observer: Observer | None = None, progress: Progress | None = None
) -> list[Check]:
    """Every check that can be made; a failure skips only those that depend on it."""
    return check_servers([server], observer, progress)[0]


def check_servers(
    servers: Sequence[Server], observer: Observer | None = None, progress: Progress | None = None
) -> list[list[Check]]:
    """The servers of one capture, each with its checks."""
    context = Context(observer, progress)
    checks, directory = _check(servers[0], context)
    return [checks, *(_check(beside(server, directory), context)[0] for server in servers[1:])]


def _check(server: Server, context: Context) -> tuple[list[Check], str]:
    """Also returns the profile directory, if it was found."""
    checks: list[Check] = []

    def attempt(name: str, step: Callable[[], str], *, possible: bool = True) -> bool:
        if not possible:
            checks.append(Check(name, Status.SKIPPED, _("Not checked, because of a failure above.")))
            return False
        try:
            checks.append(Check(name, Status.OK, step()))
        except ViewerError as error:
            checks.append(Check(name, Status.FAILED, error.cause, error.remedy))
        return checks[-1].status is Status.OK

    with Instance(server, context) as instance:
        logged_in = attempt("SSH", lambda: _log_in(instance))
        has_directory = True
        if client := instance.client:
            healthy = attempt(_("Health"), lambda: _reach(instance))
            attempt(_("Model"), client.model, possible=healthy)
            enabled = attempt(_("Profile routes"), lambda: _routes(instance), possible=healthy)
            has_directory = enabled or bool(server.profile_dir)
        if attempt(
            _("Profile directory"), lambda: _directory(instance), possible=logged_in and has_directory
        ):
            checks += storage_checks(instance, MIN_FREE_BYTES) + deployment_checks(instance)
            return checks, instance.profile_dir
    return checks, ""


def storage_checks(instance: Instance, min_free_bytes: int) -> list[Check]:
    """A failure here rules a capture out."""
    folder = instance.describe(instance.profile_dir)
    access = Check(_("Permissions"), Status.OK, _("The directory can be read and written."))
    as_owner = _("Log in as the user who runs vLLM, or give its container.")
    if not folder.readable:
        detail = _("{path} cannot be read.").format(path=folder.path)
        access = Check(access.name, Status.FAILED, detail, as_owner)
    elif not folder.exists and folder.path != instance.launch.profile_dir:
        detail = _("{path} does not exist on {host}.").format(path=folder.path, host=instance.host.name)
        # vLLM makes it at the first start, so it is surely wrong only where we know better.
        is_wrong = instance.process or instance.may_be_elsewhere or not folder.has_parent
        status = Status.FAILED if is_wrong else Status.WARNING
        access = Check(access.name, status, detail, _("Check the path, or create the directory."))
    elif not folder.writable:
        detail = _("{path} is read-only for this user, so raw output cannot be analysed.")
        access = Check(access.name, Status.WARNING, detail.format(path=folder.path), as_owner)
    elif not folder.exists:
        access = replace(access, detail=_("vLLM will create the directory at the first start."))

    free = _("{size} is free on the disk of {path}.").format(
        size=format_size(folder.free_bytes), path=folder.path
    )
    disk = Check(_("Free disk"), Status.OK, free)
    if folder.free_bytes < min_free_bytes:
        fix = _("Free some space there. A capture needs at least {size} (--min-free-gb).")
        disk = replace(disk, status=Status.FAILED, fix=fix.format(size=format_size(min_free_bytes)))
    elif folder.free_bytes < _ROOMY_BYTES:
        disk = replace(disk, status=Status.WARNING, fix=_("Keep captures short, or free some space."))
    return [access, disk]


def deployment_checks(instance: Instance) -> list[Check]:
    """A capture may still work despite a failure here: a single worker analyses its own output."""
    record = instance.record()
    if instance.process:
        versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
        process = Check(_("Serving process"), Status.OK, f"PID {instance.process.pid}; {versions}")
    else:
        process = Check(
            _("Serving process"),
            Status.WARNING,
            _("The vLLM process was not found, so its launch options are not recorded."),
            _("Give the SSH host and container where it runs."),
        )
    tools = _analysis_checks(instance)
    if instance.process and not instance.toolkit.torch_npu and "vllm_ascend" not in record.versions:
        detail = _("This vLLM has neither vllm-ascend nor torch_npu, so its traces will show no NPU.")
        tools = [Check("torch_npu", Status.WARNING, detail, _("Check that this is the server you meant."))]
    if record.flags is None:
        record = instance.context.observer.given_launch().onto(record)
    return [process, *_other_directory(instance), *tools, *setting_checks(record)]


def _other_directory(instance: Instance) -> list[Check]:
    """The user's directory against the running server's. One folder can have two paths."""
    own = instance.launch.profile_dir
    if not own or own == instance.profile_dir:
        return []
    given, found = instance.describe(instance.profile_dir), instance.describe(own)
    if given.path == found.path or (given.exists and found.exists and given.identity == found.identity):
        return []
    detail = _("The running server writes its profiles to {own}, not to {given}.")
    fix = _("Leave out --profile-dir, or give {own}.").format(own=own)
    # A capture looks into the folders below the given one too.
    status = Status.WARNING if found.path.startswith(given.path.rstrip("/") + "/") else Status.FAILED
    return [Check(_("Server's directory"), status, detail.format(own=own, given=given.path), fix)]


def missing_tool(instance: Instance, subject: str) -> ViewerError | None:
    """What keeps that host from analysing, if anything."""
    failed = (check for check in _analysis_checks(instance) if check.status is Status.FAILED)
    return next((ViewerError(subject, check.detail, check.fix) for check in failed), None)


def _analysis_checks(instance: Instance) -> list[Check]:
    toolkit = instance.toolkit
    torch_npu = Check(
        "torch_npu", Status.OK, f"{toolkit.versions.get('torch_npu', '')} ({toolkit.python})".strip()
    )
    if not toolkit.torch_npu:
        detail = _("No Python with torch_npu was found on {host}, so raw output cannot be analysed.")
        fix = _("Give the container where vLLM runs (--container), or its Python (--python).")
        torch_npu = Check("torch_npu", Status.FAILED, detail.format(host=instance.host.name), fix)
    msprof = Check("msprof", Status.OK, toolkit.msprof or "")
    if not toolkit.msprof:
        detail = _("CANN's msprof is not on the PATH, so raw output cannot be analysed.")
        fix = _("Install the CANN toolkit, and source its set_env.sh before starting vLLM.")
        msprof = Check("msprof", Status.FAILED, detail, fix)
    return [torch_npu, msprof]


def _log_in(instance: Instance) -> str:
    instance.log_in()
    if instance.ssh:
        return " → ".join(hop.account for hop in instance.ssh.hops)
    return _("Not used: the profile directory is on this machine.")


def _reach(instance: Instance) -> str:
    instance.reach()
    tunnelled = instance.client and instance.client.tunnelled
    text = _("vLLM {version} answers through an SSH tunnel.") if tunnelled else _("vLLM {version} answers.")
    return text.format(version=instance.version or "?")


def _routes(instance: Instance) -> str:
    instance.require_profiling()
    return _("Profiling is enabled.")


def _directory(instance: Instance) -> str:
    instance.discover()
    return instance.profile_dir
