"""The options that say how to reach a server, shared by capture, pull and doctor."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

import typer

from viewer.cli.console import warn
from viewer.cli.launch_options import LaunchLine, ReleaseName
from viewer.store.servers import Server, Tunnel, find_server, public_url, save_server
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_ADDRESS = re.compile(r"\w+://|.*:\d+(/|$)|(localhost|[\d.]+)(/|$)")


@dataclass(frozen=True, repr=False)
class ServerOptions:
    ssh: Annotated[
        str,
        typer.Option(
            metavar="[USER@]HOST[:PORT]",
            help=_(
                "The server's SSH address or alias. Without it, the profile directory is on this machine."
            ),
        ),
    ] = ""
    container: Annotated[
        str, typer.Option(metavar="NAME", help=_("The Docker container that vLLM runs in."))
    ] = ""
    exec_prefix: Annotated[
        str, typer.Option(metavar="COMMAND", help=_("Another way in, such as 'kubectl exec POD --'."))
    ] = ""
    profile_dir: Annotated[
        str, typer.Option(metavar="DIR", help=_("The server's profile directory, if it is not discovered."))
    ] = ""
    python: Annotated[
        str,
        typer.Option(metavar="PATH", help=_("The server's Python with torch_npu, if it is not discovered.")),
    ] = ""
    key_file: Annotated[
        str, typer.Option("--key-file", "-i", metavar="FILE", help=_("An SSH private key."))
    ] = ""
    jump: Annotated[str, typer.Option("--jump", "-J", metavar="HOSTS", help=_("SSH jump hosts."))] = ""
    ssh_config: Annotated[
        str, typer.Option(metavar="FILE", help=_("Read this in place of ~/.ssh/config."))
    ] = ""
    host_key: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SHA256:…", help=_("Confirm an unknown host key by its fingerprint. Repeatable.")
        ),
    ] = None
    tunnel: Annotated[Tunnel | None, typer.Option(help=_("When HTTP goes through SSH."))] = None
    api_key: Annotated[
        str,
        typer.Option(
            envvar="VLLM_API_KEY",
            metavar="KEY",
            help=_("vLLM's API key. Prefer the variable VLLM_API_KEY, which other users cannot see."),
        ),
    ] = ""
    model: Annotated[str, typer.Option(metavar="NAME", help=_("The model, if it serves several."))] = ""
    launch_line: LaunchLine = ""
    release: ReleaseName = ""
    ca_file: Annotated[str, typer.Option(metavar="FILE", help=_("A certificate authority for HTTPS."))] = ""
    insecure: Annotated[bool, typer.Option("--insecure", help=_("Do not verify the HTTPS certificate."))] = (
        False
    )
    save_as: Annotated[
        str, typer.Option(metavar="NAME", help=_("Save these settings. NAME then works in place of the URL."))
    ] = ""
    remember: Annotated[bool, typer.Option("--remember", help=_("Keep secrets in the system keyring."))] = (
        False
    )

    def server(self, target: str) -> Server:
        """`target` is a URL, or a saved server's name whose settings these options override."""
        find = saved_if_readable if _ADDRESS.match(target) else find_server
        saved = find(target) if target and target == public_url(target) else None
        server = self.applied_to(saved or Server(url=target))
        if self.save_as:
            save_server(replace(server, name=self.save_as))
        return server

    def applied_to(self, server: Server) -> Server:
        given: dict[str, Any] = {
            field.name: value for field in fields(Server) if (value := getattr(self, field.name, None))
        }
        return replace(server, **given, verify_tls=server.verify_tls and not self.insecure)


def saved_if_readable(name: str) -> Server | None:
    """For a name that also stands by itself, as an address does: a damaged list must not block it."""
    try:
        return find_server(name)
    except ViewerError as error:
        warn(_("The saved servers are not used. {error}").format(error=error))
        return None


def with_server_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show each of them to Typer in place of the command's first parameter, which receives them all."""
    shared = list(inspect.signature(ServerOptions).parameters.values())
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def expanded(**arguments: Any) -> None:
        command(ServerOptions(**{option.name: arguments.pop(option.name) for option in shared}), **arguments)

    expanded.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *shared]}
    return expanded
