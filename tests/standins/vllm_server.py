"""A stand-in for vllm-ascend's HTTP server, run as a process of its own by `tests.standins.vllm`.

Its control folder holds behaviour.json (read at each request), hold-* files that make a step wait, and the
list of events that tests read.
"""

import argparse
import json
import os
import re
import socket
import ssl
import threading
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CONTROL = Path(os.environ["STANDIN_CONTROL"])
MAX_MODEL_LEN = 512
CHAT_TEMPLATE_TOKENS = 31
LOGIN_PAGE = "<!DOCTYPE html><html><head><title>Sign in</title></head><body><form></form></body></html>"

parser = argparse.ArgumentParser(allow_abbrev=False)
for option in ("--api-key", "--profiler-config", "--ssl-certfile"):
    parser.add_argument(option)
parser.add_argument("--root-path", default="")
OPTIONS = parser.parse_known_args()[0]
PROFILE_DIR = json.loads(OPTIONS.profiler_config or "{}").get("torch_profiler_dir") or os.environ.get(
    "VLLM_TORCH_PROFILER_DIR"
)
COUNTS = Counter()
LOCK = threading.Lock()
PROFILES = []  # the running profile's folders, if there is one
TURNS = threading.Condition()
ADMITTED = []  # requests in their order of arrival; the first few have the slots


def note(event, **details):
    with (CONTROL / "events").open("a") as events:
        events.write(json.dumps({"event": event, **details}) + "\n")


def count(**amounts):
    with LOCK:
        COUNTS.update(amounts)


def hold(step):
    while (CONTROL / f"hold-{step}").exists():
        time.sleep(0.01)


@contextmanager
def slot(slots):
    """First come, first served, as in vLLM's scheduler."""
    own, arrived = object(), time.monotonic()
    with TURNS:
        ADMITTED.append(own)
        TURNS.wait_for(lambda: own in ADMITTED[:slots])
    count(request_queue_time_seconds_sum=time.monotonic() - arrived, request_queue_time_seconds_count=1)
    try:
        yield
    finally:
        with TURNS:
            ADMITTED.remove(own)
            TURNS.notify_all()


def started():
    ticks = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    return int(Path("/proc/stat").read_text().partition("btime ")[2].split()[0]) + ticks / 100


def error(code, kind, message, param=None):
    return code, {"error": {"message": message, "type": kind, "param": param, "code": code}}


def begin_profile(behaviour):
    stamp = datetime.now().strftime("%Y%m%d%H%M%S%f")[:-3]
    sources, folders = behaviour["sources"], []
    for rank in range(0 if behaviour.get("no_output") else behaviour.get("ranks", 1)):
        folder = Path(PROFILE_DIR, f"{behaviour.get('prefix', '')}rank{rank}_{os.getpid()}_{stamp}_ascend_pt")
        (folder / "FRAMEWORK").mkdir(parents=True)
        (folder / f"PROF_000001_{stamp}_STANDIN" / "host").mkdir(parents=True)
        raw = {"control": str(CONTROL), "rank": rank, "source": sources[rank % len(sources)]}
        (folder / "FRAMEWORK" / "torch.op_range").write_text(json.dumps(raw))
        folders.append((folder, Path(raw["source"]).parent))
    PROFILES.append(folders)


def end_profile(behaviour):
    for rank, (folder, source) in enumerate(PROFILES.pop()):
        (next(folder.glob("PROF_*")) / "host" / "end_info.done").touch()
        info = json.loads(next(source.glob("profiler_info*.json")).read_text())
        (folder / f"profiler_info_{rank}.json").write_text(json.dumps({**info, "rank_id": rank}))
        (folder / "profiler_metadata.json").write_bytes((source / "profiler_metadata.json").read_bytes())
        if behaviour.get("inline"):  # as a worker inside the engine does; daemon workers leave raw data
            from torch_npu.profiler.profiler import analyse

            analyse(str(folder))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def answer(self):
        self.behaviour = json.loads((CONTROL / "behaviour.json").read_text())
        self.path = re.sub(r"^http://[^/]+", "", self.path)  # as it is asked when it stands in for a proxy
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = self.path.removeprefix(OPTIONS.root_path) if self.path.startswith(OPTIONS.root_path) else ""
        routes = {
            "/health": ("GET", lambda: (self.behaviour.get("health_status", 200), None)),
            "/version": ("GET", lambda: (200, {"version": self.behaviour.get("version", "0.32.0")})),
            "/metrics": ("GET", self.metrics),
            "/v1/models": ("GET", self.models),
            "/v1/completions": ("POST", lambda: self.complete(json.loads(content))),
            "/v1/chat/completions": ("POST", lambda: self.complete(json.loads(content))),
            **(
                {"/start_profile": ("POST", self.start), "/stop_profile": ("POST", self.stop)}
                if PROFILE_DIR
                else {}
            ),
        }
        key = OPTIONS.api_key if route.startswith("/v1") else None
        key = key or (self.command == "POST" and self.behaviour.get("key_for_posts"))
        if self.behaviour.get("pooling"):
            del routes["/v1/completions"], routes["/v1/chat/completions"]
            routes |= dict.fromkeys(
                self.behaviour["pooling"], ("POST", lambda: self.pool(json.loads(content)))
            )
        routes["/v1/audio/transcriptions"] = "POST", lambda: self.pool(content.decode("latin-1"))
        if route in self.behaviour.get("login_page_at", ()):
            reply = self.behaviour.get("login_status", 200), LOGIN_PAGE, "text/html"
        elif key and self.headers["Authorization"] != f"Bearer {key}":
            reply = 401, {"error": "Unauthorized"}
        elif route not in routes or f"{self.command} {route}" in self.behaviour.get("hidden_routes", ()):
            reply = 404, {"detail": "Not Found"}
        elif routes[route][0] != self.command:
            reply = 405, {"detail": "Method Not Allowed"}
        else:
            reply = routes[route][1]()
        if reply:
            self.reply(*reply)

    do_GET = do_POST = answer

    def reply(self, status, body, content_type="application/json"):
        data = b"" if body is None else (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        if status == 302:
            self.send_header("Location", "/login")
        if data:
            self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def models(self):
        model = {"id": "smol", "object": "model", "owned_by": "vllm", "root": "example/smol", "parent": None}
        return 200, {"object": "list", "data": [{**model, "max_model_len": MAX_MODEL_LEN}]}

    def metrics(self):
        names = ["num_requests_running", "num_requests_waiting", "kv_cache_usage_perc", "prompt_tokens_total"]
        names += ["generation_tokens_total", "num_preemptions_total", "request_success_total"]
        names += ["inter_token_latency_seconds_sum", "inter_token_latency_seconds_count"]
        names += ["request_queue_time_seconds_sum", "request_queue_time_seconds_count"]
        admitted = len(ADMITTED)
        running = min(admitted, self.behaviour.get("slots", admitted))
        with LOCK:
            values = COUNTS.copy()
        values["num_requests_running"], values["num_requests_waiting"] = running, admitted - running
        values["kv_cache_usage_perc"] = running * self.behaviour.get("kv_per_request", 0)
        lines = [f'vllm:{name}{{engine="0",model_name="smol"}} {float(values[name])}' for name in names]
        lines.append(f"process_start_time_seconds {started() + self.behaviour.get('restarted_after', 0)}")
        text = "" if self.behaviour.get("no_metrics") else "\n".join(lines) + "\n"
        return 200, text, "text/plain; version=1.0.0; charset=utf-8"

    def start(self):
        status = self.behaviour.get("start_status", 200)
        if PROFILES and not self.behaviour.get("accepts_second_start"):
            message = (
                "A profiling session is already active. Call /stop_profile before starting another session."
            )
            note("start")
            return error(409, "Conflict", message)
        if not PROFILES and status in (200, 204, 500):
            begin_profile(self.behaviour)
        note("start")  # only now, so that a test that waits for it finds the profile running
        hold("start")
        return (status, None) if status < 300 else error(status, "Error", "The start failed.")

    def stop(self):
        note("stop")
        hold("stop")
        if not PROFILES:
            return error(500, "InternalServerError", "Profiler must be initialized before stopping.")
        end_profile(self.behaviour)
        note("stopped")
        if self.behaviour.get("stop_unanswered"):
            self.close_connection = True
            return None
        status = self.behaviour.get("stop_status", 200)
        return (200, None) if status == 200 else error(status, "InternalServerError", "A worker died.")

    def pool(self, body):
        note("request", body=body, route=self.path)
        return 200, {"object": "list", "data": [], "usage": {"prompt_tokens": 3, "total_tokens": 3}}

    def complete(self, body):
        note("request", body=body, profiled=bool(PROFILES))
        tokens, chat = body.get("max_tokens", 16), "messages" in body
        if body["model"] != "smol":
            message = f"The model `{body['model']}` does not exist. Valid aliases: smol."
            return error(404, "NotFoundError", message, "model")
        if tokens > self.behaviour.get("max_model_len", MAX_MODEL_LEN):
            message = (
                f"max_tokens={tokens} cannot be greater than max_model_len={MAX_MODEL_LEN}. "
                f"Please request fewer output tokens. (parameter=max_tokens, value={tokens})"
            )
            return error(400, "BadRequestError", message, "max_tokens")
        prompt = body["messages"][-1]["content"] if chat else body["prompt"]
        words = (prompt if isinstance(prompt, str) else prompt[-1]["text"]).split()
        prompt_tokens = len(words) + CHAT_TEMPLATE_TOKENS * chat
        head = {"id": "cmpl-1", "created": int(time.time()), "model": "smol"}

        def usage(done):
            return {
                "prompt_tokens": prompt_tokens,
                "total_tokens": prompt_tokens + done,
                "completion_tokens": None if self.behaviour.get("bare_streams") else done,
            }

        if body.get("stream"):
            count(prompt_tokens_total=prompt_tokens)
            try:
                head["object"] = "chat.completion.chunk" if chat else "text_completion"
                with slot(self.behaviour.get("slots")):
                    self.stream(head, tokens, usage, body.get("stream_options", {}), chat)
            except OSError:
                note("aborted")
            return None
        count(prompt_tokens_total=prompt_tokens, generation_tokens_total=tokens, request_success_total=1)
        text = " word" * tokens
        choice = {"message": {"role": "assistant", "content": text}} if chat else {"text": text}
        choices = [{"index": 0, **choice, "finish_reason": "length"}]
        kind = "chat.completion" if chat else "text_completion"
        return 200, {**head, "object": kind, "choices": choices, "usage": usage(tokens)}

    def stream(self, head, tokens, usage, options, chat):
        def send(event):
            data = f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

        def send_choice(choice, done):
            so_far = {"usage": usage(done)} if options.get("continuous_usage_stats") else {}
            reason = "length" if done == tokens else None
            send({**head, "choices": [{"index": 0, **choice, "finish_reason": reason}], **so_far})

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream; charset=utf-8")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if chat:
            send_choice({"delta": {"role": "assistant", "content": ""}}, 0)
        for done in range(1, tokens + 1):
            pause = self.behaviour.get("token_seconds", 0.001) * (2 if PROFILES else 1)
            time.sleep(pause)
            hold("tokens" if PROFILES else "plain-tokens")
            if done == 2 and self.behaviour.get("stream_error") in ("always", "profiled" * len(PROFILES)):
                send(error(500, "InternalServerError", "The engine failed mid-stream.")[1])
                break
            count(
                generation_tokens_total=1,
                inter_token_latency_seconds_sum=pause,
                inter_token_latency_seconds_count=1,
            )
            send_choice({"delta": {"content": " word"}} if chat else {"text": " word"}, done)
        else:
            count(request_success_total=1)
            if options.get("include_usage"):
                send({**head, "choices": [], "usage": usage(tokens)})
        if not self.behaviour.get("bare_streams"):
            send("[DONE]")
        self.wfile.write(b"0\r\n\r\n")


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = socket.socket(fileno=int(os.environ["STANDIN_SOCKET"]))
    server.handle_error = lambda *arguments: None  # clients hang up on purpose
    if OPTIONS.ssl_certfile:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(OPTIONS.ssl_certfile)
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
