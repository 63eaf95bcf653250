"""A server that sends every open stream one token at each step, and times that itself.

It is a program of its own, and does as little as it can, so that `streams` measures the client.
"""

import asyncio
import json
import sys
import time

STEP_SECONDS = float(sys.argv[1])
STREAMS = {}  # by connection: the tokens wanted and sent, when the request came, and when its first token left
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
    head = await reader.readuntil(b"\r\n\r\n")
    if head.startswith(b"GET"):
        is_times = head.startswith(b"GET /times")
        writer.write(HEAD % b"text/plain" + chunk(json.dumps(TIMES * is_times).encode()) + chunk(b""))
        del TIMES[: len(TIMES) * is_times]
        writer.close()
        return
    length = int(head.lower().partition(b"content-length:")[2].split()[0])
    wanted = json.loads(await reader.readexactly(length))["max_tokens"]
    writer.write(HEAD % b"text/event-stream")
    STREAMS[writer] = [wanted, 0, time.perf_counter(), None]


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
                writer.close()
                del STREAMS[writer]
        await asyncio.sleep(began + STEP_SECONDS - time.perf_counter())


if __name__ == "__main__":
    asyncio.run(serve())
