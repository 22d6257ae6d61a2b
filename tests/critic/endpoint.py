"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from critiqor.critic import Model
from critiqor.critic.rubric import CRITERIA

HANG = object()


@dataclass
class Raw:
    status: int
    body: object = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


def said(text, finish="stop", usage=True):
    body = {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish}]}
    return Raw(200, body | ({"usage": {"prompt_tokens": 1000, "completion_tokens": 100}} if usage else {}))


def verdict(score, suggestion="Add a source."):
    return json.dumps({**dict.fromkeys(CRITERIA, score), "score": score, "suggestion": suggestion})


def material(request):
    return json.loads(request["messages"][1]["content"].partition("\n")[0])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        sender = {"key": self.headers["Authorization"], "organization": self.headers["OpenAI-Organization"]}
        server.requests.append({**request, "path": self.path, **sender})
        step = server.script(request) if callable(server.script) else server.script.pop(0)
        if step is HANG:
            server.over.wait()
            return
        step = said(step) if isinstance(step, str) else step
        body = step.body.encode() if isinstance(step.body, str) else json.dumps(step.body).encode()
        with suppress(ConnectionError):
            self.send_response(step.status)
            for name, value in {"Content-Type": "application/json", **step.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    def model(self, *script, name="openai/gpt-4o", **options):
        """Each step is a text, a `Raw` answer or `HANG`; or the script is one function of the request."""
        self.script = script[0] if script and callable(script[0]) else list(script)
        return Model(name, base_url=self.url, **options)


@contextmanager
def scripted_server():
    with Server(("127.0.0.1", 0), Handler) as server:
        server.requests, server.over = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()
