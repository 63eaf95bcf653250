"""Answers calls on standard input and output. A message is a line of JSON, then `size` raw bytes."""

from __future__ import annotations

import json
import sys
from typing import Any


def encode(header: dict[str, Any], data: bytes | None = None) -> bytes:
    size = None if data is None else len(data)
    return json.dumps({**header, "size": size}).encode() + b"\n" + (data or b"")


def serve() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    for line in iter(requests.readline, b""):
        request = json.loads(line)
        arguments = request["arguments"]
        if request["size"] is not None:
            arguments["data"] = requests.read(request["size"])
        try:
            result = getattr(sys.modules[request["module"]], request["function"])(**arguments)
            reply = encode({}, result) if isinstance(result, bytes) else encode({"result": result})
        except Exception as error:
            reply = encode({"error": str(error)})
        replies.write(reply)
        replies.flush()
