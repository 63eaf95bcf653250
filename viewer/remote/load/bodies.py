"""The requests to send. No two are alike, or the prefix and media caches would hide the work."""

import base64
import json
import mimetypes
import random
import uuid
from pathlib import Path
from typing import Any

from viewer.remote.load.media import noise_png, tone_wav
from viewer.remote.options import DEFAULT_REQUESTS, Load, LoadKind
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

Body = dict[str, Any]

# Each is one token in the common vocabularies.
_WORDS = (  # noqa: SIM905
    "time year people way day man thing world life hand part child eye place work week case point number "
    "group problem fact water room mother area money story month book job word business side kind head "
    "house service friend power hour game line end member law car city name team idea body back door"
).split()


class Bodies:
    """Reads the user's files at once, so that a bad one fails before the server is touched."""

    def __init__(self, load: Load) -> None:
        self._load = load
        self._given: list[Body] = []
        self._media: list[str] = []
        if load.kind is LoadKind.BODIES:
            self._given = [body for path in load.files for body in _read_bodies(path)]
            if not self._given:
                raise _not_bodies(load.files[0] if load.files else _("Request bodies"))
        elif load.kind is not LoadKind.TEXT:
            self._media = [_read_media(path, load.kind) for path in load.files]

    @property
    def default_count(self) -> int:
        return len(self._given) or max(DEFAULT_REQUESTS, self._load.concurrency)

    def make(self, number: int, model: str) -> tuple[str, Body]:
        """The route and body of a streaming request."""
        if self._given:
            body = {"model": model, "cache_salt": uuid.uuid4().hex, **self._given[number % len(self._given)]}
        else:
            body = {"model": model, "max_tokens": self._load.max_tokens, "ignore_eos": True}
            text = " ".join(random.choices(_WORDS, k=self._load.prompt_tokens))
            if self._load.kind is LoadKind.TEXT:
                body["prompt"] = text
            else:
                content = [self._media_part(number), {"type": "text", "text": text}]
                body["messages"] = [{"role": "user", "content": content}]
        # A chunk can hold several tokens, and a request cut by the time cap never gets its last one.
        body |= {"stream": True, "stream_options": {"include_usage": True, "continuous_usage_stats": True}}
        return "/v1/chat/completions" if "messages" in body else "/v1/completions", body

    def _media_part(self, number: int) -> Body:
        kind = f"{self._load.kind}_url"
        if self._media:
            # vLLM keys its media caches on this id in place of the content, which we must not alter.
            return {
                "type": kind,
                kind: {"url": self._media[number % len(self._media)]},
                "uuid": uuid.uuid4().hex,
            }
        if self._load.kind is LoadKind.IMAGE:
            return {"type": kind, kind: {"url": _data_url("image/png", noise_png(self._load.image_size))}}
        return {"type": kind, kind: {"url": _data_url("audio/wav", tone_wav(self._load.audio_seconds))}}


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _read_media(path: Path, kind: LoadKind) -> str:
    media_type = mimetypes.guess_type(path.name)[0] or f"{kind}/{path.suffix[1:].lower()}"
    if not media_type.startswith(f"{kind}/"):
        raise ViewerError(
            path,
            _("This file's type, {type}, does not suit the load.").format(type=media_type),
            _("Choose images for image load and sound files for audio load."),
        )
    return _data_url(media_type, _read(path))


def _read_bodies(path: Path) -> list[Body]:
    content = _read(path)
    try:
        try:
            whole = json.loads(content)
            bodies = whole if isinstance(whole, list) else [whole]
        except ValueError:
            bodies = [json.loads(line) for line in content.splitlines() if line.strip()]
        bodies = [body.get("body", body) for body in bodies]  # OpenAI's batch files wrap each one
        if all("messages" in body.keys() or "prompt" in body for body in bodies):  # noqa: SIM118
            return bodies
    except (ValueError, AttributeError, RecursionError):
        pass
    raise _not_bodies(path)


def _not_bodies(subject: object) -> ViewerError:
    return ViewerError(
        subject,
        _("This is not a file of request bodies."),
        _('Give a JSON list, or one JSON object a line. Each needs "messages" or "prompt".'),
    )


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ViewerError(
            path,
            _("The file could not be read: {reason}.").format(reason=error.strerror),
            _("Check the path and its permissions."),
        ) from error
