"""One request, timed."""

from collections.abc import Iterator
from typing import Any

import msgspec
import requests

from viewer.model.record import RequestRecord
from viewer.releases.routes import CONTENT_FIELDS
from viewer.releases.serving_routes import Body
from viewer.remote.load.clock import now_ns
from viewer.remote.server.vllm import NoAnswer, Reply, VllmClient, error_in
from viewer.remote.transport.wire import Wire
from viewer.support.i18n import _

_SILENCE_SECONDS = 3600.0  # a request may queue for long. Whoever sends it cuts it sooner
# /v1/responses and /v1/messages name their events, and have no choices.
_LAST_EVENTS = ("response.completed", "response.incomplete", "message_stop")
_NOT_JSON = (ValueError, AttributeError, TypeError, LookupError, msgspec.DecodeError)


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
            kind = response.headers.get("Content-Type", "")
            if response.status_code != 200 or not body.get("stream") or "html" in kind or "/json" in kind:
                return self._whole(Reply.of(response))
            finished = False
            for time_ns, data in self._events(response):
                if data == b"[DONE]":
                    return None
                try:
                    event = msgspec.json.decode(data)
                    if error := error_in(event) or error_in(event.get("response")):
                        return error[:300]
                    finished |= self._note(event, time_ns)
                except _NOT_JSON:
                    return _("The stream held something other than a completion.")
        return None if finished else _("The stream ended early.")

    def _whole(self, reply: Reply) -> str | None:
        """An answer that comes in one piece has no first token to time."""
        if not reply.is_success:
            return reply.complaint
        try:
            answer = msgspec.json.decode(reply.text)
            self._count(answer.get("usage") or {})
        except _NOT_JSON:
            return reply.complaint
        return reply.complaint if error_in(answer) else None

    def _events(self, response: requests.Response) -> Iterator[tuple[int, bytes]]:
        unread, piece = b"", b"\n"
        while piece and not self.cut_short:
            # read1 returns what has come. Waiting for a full buffer would falsify every time.
            piece = response.raw.read1(1 << 16, decode_content=True)
            time_ns = now_ns()
            *lines, unread = (unread + (piece or b"\n")).split(b"\n")
            for line in lines:
                if line.startswith(b"data:") and not self.cut_short:
                    yield time_ns, line[5:].strip()

    def _note(self, event: dict[str, Any], time_ns: int) -> bool:
        """Returns whether the answer ends with this event."""
        earlier = self.output_tokens or 0
        if name := event.get("type"):
            self._count((event.get("response") or event.get("message") or event).get("usage") or {})
            if name.endswith((".delta", "block_delta")):
                self.arrivals.append((time_ns, None))
            return name in _LAST_EVENTS
        counted = self._count(event.get("usage") or {})
        choices = event.get("choices") or ()
        # Special tokens have no text.
        if choices and ((counted or 0) > earlier or any(map(_has_output, choices))):
            self.arrivals.append((time_ns, counted))
        return any(choice.get("finish_reason") for choice in choices)

    def _count(self, usage: dict[str, Any]) -> int | None:
        """Returns the output tokens so far, if this tells them."""
        if (prompt := usage.get("prompt_tokens", usage.get("input_tokens"))) is not None:
            self.prompt_tokens = int(prompt)
        if (output := usage.get("completion_tokens", usage.get("output_tokens"))) is None:
            return None
        self.output_tokens = int(output)
        return self.output_tokens


def _has_output(choice: dict[str, Any]) -> bool:
    delta = choice.get("delta") or {}
    return bool(choice.get("text") or choice.get("token_ids")) or any(map(delta.get, CONTENT_FIELDS))
