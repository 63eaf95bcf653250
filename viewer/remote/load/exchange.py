"""One streaming request, timed."""

import json
from collections.abc import Iterator
from typing import Any

import requests

from viewer.model.record import RequestRecord
from viewer.releases.routes import CONTENT_FIELDS
from viewer.remote.load.bodies import Body
from viewer.remote.load.clock import now_ns
from viewer.remote.server.vllm import NoAnswer, Reply, VllmClient, error_in
from viewer.remote.transport.wire import Wire
from viewer.support.i18n import _

_SILENCE_SECONDS = 300.0


class Exchange:
    def __init__(self) -> None:
        self.sent_ns = now_ns()
        self.ended_ns: int | None = None
        self.error: str | None = None
        self.cut_short = False
        self.prompt_tokens: int | None = None
        self.output_tokens: int | None = None
        # When each piece of output came, and the tokens so far where the server counts as it goes.
        self.arrivals: list[tuple[int, int | None]] = []
        self._wire = Wire()

    @property
    def complete(self) -> bool:
        return self.ended_ns is not None and not self.error and not self.cut_short

    def run(self, client: VllmClient, route: str, body: Body) -> None:
        try:
            error = self._stream(client, route, body)
        except NoAnswer as failure:
            error = failure.cause
        if not self.cut_short:
            self.error, self.ended_ns = error, now_ns()

    def cut(self) -> None:
        if self.ended_ns is None:
            self.cut_short, self.ended_ns = True, now_ns()
            self._wire.cut()

    def record(self) -> RequestRecord:
        return RequestRecord(
            sent_ns=self.sent_ns,
            first_token_ns=self.arrivals[0][0] if self.arrivals else None,
            ended_ns=self.ended_ns,
            prompt_tokens=self.prompt_tokens,
            output_tokens=self.output_tokens,
            error=self.error,
            cut_short=self.cut_short,
        )

    def _stream(self, client: VllmClient, route: str, body: Body) -> str | None:
        with client.open("POST", route, self._wire, _SILENCE_SECONDS, body) as response:
            if response.status_code != 200:
                return Reply(response.status_code, response.content.decode(errors="replace")).complaint
            finished = False
            for data in self._events(response):
                if data == b"[DONE]":
                    return None
                try:
                    event = json.loads(data)
                    if error := error_in(event):
                        return error[:300]
                    self._note(event)
                    finished |= any(choice.get("finish_reason") for choice in event.get("choices") or ())
                except (ValueError, AttributeError, TypeError, LookupError):
                    return _("The stream held something other than a completion.")
        return None if finished else _("The stream ended early.")

    def _events(self, response: requests.Response) -> Iterator[bytes]:
        unread, piece = b"", b"\n"
        while piece and not self.cut_short:
            # read1 returns what has come. Waiting for a full buffer would falsify every time.
            piece = response.raw.read1(1 << 16, decode_content=True)
            *lines, unread = (unread + (piece or b"\n")).split(b"\n")
            yield from (
                line[5:].strip() for line in lines if line.startswith(b"data:") and not self.cut_short
            )

    def _note(self, event: dict[str, Any]) -> None:
        earlier, counted = self.output_tokens or 0, None
        usage = event.get("usage") or {}
        if usage.get("prompt_tokens") is not None:
            self.prompt_tokens = int(usage["prompt_tokens"])
        if usage.get("completion_tokens") is not None:
            self.output_tokens = counted = int(usage["completion_tokens"])
        choices = event.get("choices") or ()
        has_output = any(
            choice.get("text") or any((choice.get("delta") or {}).get(name) for name in CONTENT_FIELDS)
            for choice in choices
        )
        # Special tokens have no text.
        if has_output or (choices and counted is not None and counted > earlier):
            self.arrivals.append((now_ns(), counted))
