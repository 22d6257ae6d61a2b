"""The far ends of the live pipeline: an SSE client and a webhook."""

import json
import threading
from contextlib import asynccontextmanager, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import httpx


@asynccontextmanager
async def sse_client(dashboard, run_id, last_event_id=None):
    """Gives an async iterator of (kind, data, id)."""
    headers = {"Last-Event-ID": last_event_id} if last_event_id else {}
    url = f"http://127.0.0.1:{dashboard.port}/api/runs/{run_id}/stream"
    async with (
        httpx.AsyncClient(timeout=60) as client,
        client.stream("GET", url, headers=headers) as response,
    ):
        yield _messages(response)


async def _messages(response):
    pending = b""
    async for chunk in response.aiter_bytes():
        *blocks, pending = (pending + chunk).split(b"\r\n\r\n")
        for block in blocks:
            fields = dict(line.split(": ", 1) for line in block.decode().split("\r\n"))
            if "event" in fields:
                yield fields["event"], json.loads(fields["data"]), fields.get("id")


async def until(condition, seconds=60):
    with anyio.fail_after(seconds):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.01)


@contextmanager
def webhook(refusals=0, status=503, headers=()):
    """A loopback endpoint that answers `status` `refusals` times. `.received` holds the bodies it took."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.attempts += 1
            accepted = server.attempts > server.refusals
            if accepted:
                server.received.append(body)
            self.send_response(200 if accepted else status)
            for name, value in dict(headers).items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.attempts, server.refusals = [], 0, refusals
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
