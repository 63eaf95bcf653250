"""The options that say what requests to send, shared by capture and sweep."""

import math
from pathlib import Path
from typing import Annotated

import typer

from viewer.remote.options import Load, LoadKind
from viewer.support.i18n import _


def _positive(value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and value > 0):
        raise typer.BadParameter(_("It must be more than 0."))
    return value


def time_option(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="S", callback=_positive, help=text)
    return option


def only_one(options: dict[str, object]) -> None:
    given = [name for name, value in options.items() if value]
    if len(given) > 1:
        raise typer.BadParameter(_("Choose only one of these: {options}").format(options=", ".join(given)))


Bodies = Annotated[
    Path | None, typer.Option(metavar="FILE", help=_("Send the requests in this JSON or JSONL file."))
]
Image = Annotated[list[Path] | None, typer.Option(metavar="FILE", help=_("Send this image. Repeatable."))]
Audio = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help=_("Send this sound file. Repeatable."))
]
ImageSize = Annotated[
    int | None, typer.Option(min=8, max=8192, metavar="PIXELS", help=_("Send generated images of this size."))
]
AudioSeconds = Annotated[float | None, time_option(_("Send generated sound of this length."))]
PromptTokens = Annotated[int, typer.Option(min=1, metavar="N", help=_("Rough length of each prompt."))]
MaxTokens = Annotated[int, typer.Option(min=1, metavar="N", help=_("Length of each answer."))]
LoadUrl = Annotated[
    str, typer.Option(metavar="URL", help=_("Send requests here, such as to a prefill-decode proxy."))
]
WarmUp = Annotated[bool, typer.Option(help=_("Send short requests first."))]


def built_in_load(
    bodies: Path | None,
    image: list[Path] | None,
    audio: list[Path] | None,
    image_size: int | None,
    audio_seconds: float | None,
) -> Load:
    kinds = {
        LoadKind.BODIES: bodies,
        LoadKind.IMAGE: image or image_size,
        LoadKind.AUDIO: audio or audio_seconds,
    }
    only_one({f"--{kind}": given for kind, given in kinds.items()})
    return Load(
        kind=next((kind for kind, given in kinds.items() if given), LoadKind.TEXT),
        files=(bodies,) if bodies else tuple(image or audio or ()),
        image_size=image_size or Load.image_size,
        audio_seconds=audio_seconds or Load.audio_seconds,
    )
