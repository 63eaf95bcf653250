"""One request, timed."""

import asyncio
from typing import Any

import aiohttp
import msgspec

from viewer.model.record import RequestRecord
from viewer.releases.routes import CONTENT_FIELDS
from viewer.remote.load.channel import Channel, Content
from viewer.remote.load.clock import now_ns
from viewer.remote.server.vllm import Reply, error_in, root_cause
from viewer.store.secrets import without_secrets
from viewer.support.i18n import _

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

    @property
    def complete(self) -> bool:
        return self.ended_ns is not None and not self.error and not self.cut_short

    async def run(self, channel: Channel, route: str, content: Content) -> None:
        try:
            async with channel.post(route, content) as response:
                if response.status != 200 or "json" in response.content_type:
                    self._end(self._whole(Reply.of(response.status, await response.read(), response.headers)))
                else:
                    await self._stream(response.content)
                    await asyncio.sleep(0)  # other streams' last tokens come before closing this one
        except (aiohttp.ClientError, OSError, ValueError) as error:
            reason = without_secrets(root_cause(error))
            self._end(_("The server did not answer: {reason}.").format(reason=reason))

    def cut(self) -> None:
        """Count it as unfinished. Its connection is for the caller to close."""
        if self.ended_ns is None:
            self.cut_short, self.ended_ns = True, now_ns()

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

    def _end(self, error: str | None) -> None:
        if self.ended_ns is None:
            self.error, self.ended_ns = error, now_ns()

    async def _stream(self, stream: aiohttp.StreamReader) -> None:
        """It is read to its end, so that the connection can serve the next request."""
        unread, piece, other, finished = b"", b"\n", [], False
        while piece and not (self.cut_short or self.error):
            piece = await stream.readany()  # waiting for a full buffer would falsify every time
            time_ns = now_ns()
            *lines, unread = (unread + (piece or b"\n")).split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    finished |= self.ended_ns is None and self._read(line[5:].strip(), time_ns)
                elif line and not self.arrivals:
                    other.append(line)
        reply = Reply.of(200, b"\n".join(other), {})
        if reply.is_web_page or reply.text.startswith("{"):  # whatever its media type says
            self._end(self._whole(reply))
        self._end(None if finished else _("The stream ended early."))

    def _read(self, data: bytes, time_ns: int) -> bool:
        """Returns whether the answer ends with this event."""
        if data == b"[DONE]":
            self._end(None)
            return True
        try:
            event = msgspec.json.decode(data)
            if error := error_in(event) or error_in(event.get("response")):
                self._end(error[:300])
            else:
                return self._note(event, time_ns)
        except _NOT_JSON:
            self._end(_("The stream held something other than a completion."))
        return False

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
