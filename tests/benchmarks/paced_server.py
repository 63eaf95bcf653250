"""A server that sends every open stream one token at each step, and times that itself.

It is a program of its own, and does as little as it can, so that `streams` measures the client.
"""

import asyncio
import json
import sys
import time
from contextlib import closing, suppress

STEP_SECONDS = float(sys.argv[1])
STREAMS = {}  # by connection: the tokens wanted and sent, and the times of the request and its first token
TIMES = []  # of each finished request: to its first token, and per token
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\nTransfer-Encoding: chunked\r\n\r\n"
TOKEN = (
    b'data: {"id":"cmpl-9b1c4e6f0a7d4c21","object":"text_completion","created":1790000000,"model":"paced",'
    b'"choices":[{"index":0,"text":" word","logprobs":null,"finish_reason":null,"stop_reason":null}],'
    b'"usage":{"prompt_tokens":128,"total_tokens":%d,"completion_tokens":%d}}\n\n'
)


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


async def answer(reader, writer):
    with suppress(asyncio.IncompleteReadError, OSError), closing(writer):
        while head := await reader.readuntil(b"\r\n\r\n"):
            if head.startswith(b"POST"):
                length = int(head.lower().partition(b"content-length:")[2].split()[0])
                wanted = json.loads(await reader.readexactly(length))["max_tokens"]
                writer.write(HEAD % b"text/event-stream")
                STREAMS[writer] = [wanted, 0, time.perf_counter(), None]
            else:
                times = TIMES if head.startswith(b"GET /times") else []
                writer.write(HEAD % b"text/plain" + chunk(json.dumps(times).encode()) + chunk(b""))
                times.clear()


async def serve():
    server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    while True:
        began = time.perf_counter()
        for writer, stream in list(STREAMS.items()):
            stream[1] += 1
            writer.write(chunk(TOKEN % (128 + stream[1], stream[1])))
            now = time.perf_counter()
            stream[3] = stream[3] or now
            if stream[1] == stream[0]:
                TIMES.append((stream[3] - stream[2], (now - stream[3]) / (stream[0] - 1)))
                writer.write(chunk(b"data: [DONE]\n\n") + chunk(b""))
                del STREAMS[writer]
        await asyncio.sleep(began + STEP_SECONDS - time.perf_counter())


if __name__ == "__main__":
    asyncio.run(serve())
