"""The requests to send. No two are alike, or the prefix and media caches would hide the work."""

import base64
import json
import mimetypes
import random
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from viewer.releases import routes
from viewer.releases.routes import Body, Route, routes_for
from viewer.remote.load.media import noise_png, tone_wav
from viewer.remote.options import DEFAULT_REQUESTS, Load, LoadKind
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

Upload = tuple[str, bytes]  # a file's name and content

# Each is one token in the common vocabularies.
_WORDS = (  # noqa: SIM905
    "time year people way day man thing world life hand part child eye place work week case point number "
    "group problem fact water room mother area money story month book job word business side kind head "
    "house service friend power hour game line end member law car city name team idea body back door"
).split()
_LENGTH_LIMITS = ("max_completion_tokens", "max_output_tokens", "max_tokens")
_GENERATED_ROUTES = {
    LoadKind.TEXT: [routes.COMPLETIONS, routes.EMBEDDINGS, routes.CLASSIFY],
    LoadKind.IMAGE: [routes.CHAT, routes.EMBEDDINGS, routes.CLASSIFY],
    LoadKind.AUDIO: [routes.CHAT, routes.TRANSCRIPTIONS, routes.EMBEDDINGS],
}


@dataclass(frozen=True)
class _Given:
    body: Body
    routes: list[Route]  # that take it, the likeliest first


class Bodies:
    """Reads the user's files at once, so that a bad one fails before the server is touched."""

    def __init__(self, load: Load) -> None:
        self._load = load
        self._given: list[_Given] = []
        self._media: list[tuple[Upload, str]] = []  # with the same as a URL
        self._absent: set[str] = set()
        self._salt_suffix = ""
        if load.kind is LoadKind.BODIES:
            self._given = [body for path in load.files for body in _read_bodies(path)]
            if not self._given:
                raise _not_bodies(load.files[0] if load.files else _("Request bodies"))
        elif load.kind is not LoadKind.TEXT:
            uploads = [_read_media(path, load.kind) for path in load.files]
            self._media = [(upload, _data_url(upload, load.kind)) for upload in uploads]

    @property
    def default_count(self) -> int:
        return len(self._given) or max(DEFAULT_REQUESTS, self._load.concurrency)

    @property
    def has_media(self) -> bool:
        return self._load.kind in (LoadKind.IMAGE, LoadKind.AUDIO)

    @property
    def routes(self) -> list[Route]:
        """Those that the requests will go to."""
        return list({route.path: route for route in map(self._first, self._choices())}.values())

    def settle(self, has_route: Callable[[str], bool]) -> None:
        """A body does not show whether it is for an embedding model, say, but the server's routes do."""
        has_route = cache(has_route)
        for choices in self._choices():
            for route in choices if len(choices) > 1 else ():
                if has_route(route.path):
                    break
                self._absent.add(route.path)

    def forget_prefixes(self) -> None:
        """Requests that share the user's own `cache_salt` share nothing with those made before now."""
        self._salt_suffix = uuid.uuid4().hex

    def make(self, number: int, model: str, max_tokens: int | None = None) -> tuple[str, Body]:
        """The route and body of a request, which streams where it can. `max_tokens` shortens its answer."""
        if self._given:
            given = self._given[number % len(self._given)]
            route, body = self._first(given.routes), {"model": model, **given.body}
            if own := body.get("cache_salt"):
                body["cache_salt"] = f"{own}{self._salt_suffix}"
            elif route.takes_salt:
                body["cache_salt"] = uuid.uuid4().hex
        else:
            route = self._first(_GENERATED_ROUTES[self._load.kind])
            body = {"model": model, **self._generated(number, route)}
        if not route.streaming:
            body.pop("stream", None)
        elif max_tokens:
            _shorten(body, route, max_tokens)
        return route.path, body | route.streaming

    def _choices(self) -> list[list[Route]]:
        return [given.routes for given in self._given] or [_GENERATED_ROUTES[self._load.kind]]

    def _first(self, choices: list[Route]) -> Route:
        return next((route for route in choices if route.path not in self._absent), choices[0])

    def _generated(self, number: int, route: Route) -> Body:
        load = self._load
        if route.is_form:
            return {"file": self._medium(number)[0], "max_completion_tokens": load.max_tokens}
        text = " ".join(random.choices(_WORDS, k=load.prompt_tokens))
        length = {"max_tokens": load.max_tokens, "ignore_eos": True} if route.streaming else {}
        if load.kind is LoadKind.TEXT:
            return {**length, "prompt" if route.streaming else "input": text}
        kind = f"{load.kind}_url"
        part: Body = {"type": kind, kind: {"url": self._medium(number)[1]}}
        if self._media:
            # vLLM keys its media caches on this id in place of the content, which we must not alter.
            part["uuid"] = uuid.uuid4().hex
        return {**length, "messages": [{"role": "user", "content": [part, {"type": "text", "text": text}]}]}

    def _medium(self, number: int) -> tuple[Upload, str]:
        load = self._load
        if self._media:
            return self._media[number % len(self._media)]
        if load.kind is LoadKind.IMAGE:
            upload = "noise.png", noise_png(load.image_size)
            return upload, _data_url(upload, load.kind)
        upload = "tone.wav", tone_wav(load.audio_seconds)
        return upload, f"data:audio/wav;base64,{base64.b64encode(upload[1]).decode()}"


def _shorten(body: Body, route: Route, max_tokens: int) -> None:
    holder = body
    if "token_ids" in body:
        holder = body["sampling_params"] = dict(body.get("sampling_params") or {})
    usual = "max_completion_tokens" if route.is_form else "max_output_tokens" if "input" in body else None
    limit = next((name for name in _LENGTH_LIMITS if name in holder), usual or "max_tokens")
    holder[limit] = min(holder[limit], max_tokens) if isinstance(holder.get(limit), int) else max_tokens
    holder.pop("min_tokens", None)


def _media_type(name: str, kind: LoadKind) -> str:
    return mimetypes.guess_type(name)[0] or f"{kind}/{Path(name).suffix[1:].lower()}"


def _data_url(upload: Upload, kind: LoadKind) -> str:
    return f"data:{_media_type(upload[0], kind)};base64,{base64.b64encode(upload[1]).decode()}"


def _read_media(path: Path, kind: LoadKind) -> Upload:
    media_type = _media_type(path.name, kind)
    if not media_type.startswith(f"{kind}/"):
        raise ViewerError(
            path,
            _("This file's type, {type}, does not suit the load.").format(type=media_type),
            _("Choose images for image load and sound files for audio load."),
        )
    return path.name, _read(path)


def _read_bodies(path: Path) -> list[_Given]:
    content = _read(path)
    try:
        try:
            whole = json.loads(content)
            entries = whole if isinstance(whole, list) else [whole]
        except ValueError:
            entries = [json.loads(line) for line in content.splitlines() if line.strip()]
        found = [_given(entry, path) for entry in entries]
        if all(given.routes for given in found):
            return found
    except (ValueError, AttributeError, TypeError, RecursionError):
        pass
    raise _not_bodies(path)


def _given(entry: Any, source: Path) -> _Given:
    # OpenAI's batch files wrap each body, and name its route.
    body, named = (entry["body"], entry.get("url")) if "body" in entry else (entry, None)
    choices = routes_for(body, named)
    if choices and choices[0].is_form:
        sound = body.pop("file_url", None) or body["file"]
        if sound.startswith("data:"):
            body["file"] = "sound", base64.b64decode(sound.partition(",")[2])
        else:
            body["file"] = _read_media(source.parent / sound, LoadKind.AUDIO)
    return _Given(body, choices)


def _not_bodies(subject: object) -> ViewerError:
    return ViewerError(
        subject,
        _("This is not a file of request bodies."),
        _(
            "Give a JSON list, or one JSON object a line. Each must suit one of vLLM's serving routes, "
            'and so hold "messages", "prompt", "input", "query" with "documents", or the like.'
        ),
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
