"""One small world for every framework: a tool, and a scripted model behind a loopback OpenAI endpoint."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "gpt-4o-mini"
PROMPT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 40, 10
LOOPS = 5  # CrewAI allows no more
ANSWER = "Order B2 is in Leeds and order C3 is in Leeds."
GIVING_UP = "Sorry, I could not find the order."

HEALTHY = "Where are orders B2 and C3?"
LOOPING = "Where is order A17?"
STUMBLING = "Where is order B2?"
ENDLESS = "Where is order A17? Do not give up."
REFUSED = "Is anyone there?"

_CALLS = {
    HEALTHY: [("find_order", {"order": "B2"}), ("find_order", {"order": "C3"})],
    LOOPING: [("find_order", {"order": "A17"})] * LOOPS,
    ENDLESS: [("find_order", {"order": "A17"})] * 20,
    STUMBLING: [("locate", {"order": "B2"}), ("find_order", {"order": "B2"})],
}


def find_order(order: str) -> str:
    """Says where an order is."""
    if order == "A17":
        raise LookupError("no such order")
    return f"Order {order} is in Leeds."


def _message(request):
    text = json.dumps(request["messages"])
    prompt = max(_CALLS, key=lambda known: (text.rfind(known), len(known)))
    done = text[text.rfind(prompt) :].count('"role": "tool"')
    if done >= len(_CALLS[prompt]):
        return {"role": "assistant", "content": GIVING_UP if prompt == LOOPING else ANSWER}
    name, args = _CALLS[prompt][done]
    function = {"name": name, "arguments": json.dumps(args)}
    call = {"index": 0, "id": f"call_{len(text)}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


class _Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if REFUSED in json.dumps(request["messages"]):
            return self._send(
                401, "application/json", json.dumps({"error": {"message": "Incorrect API key"}})
            )
        message = _message(request)
        part = "delta" if request.get("stream") else "message"
        body = {
            "id": f"chatcmpl-{len(json.dumps(request))}",
            "object": "chat.completion.chunk" if request.get("stream") else "chat.completion",
            "created": 1_800_000_000,
            "model": MODEL,
            "choices": [
                {"index": 0, part: message, "finish_reason": "stop" if message["content"] else "tool_calls"}
            ],
            "usage": {
                "prompt_tokens": PROMPT_TOKENS,
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": PROMPT_TOKENS + OUTPUT_TOKENS,
                "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
            },
        }
        if request.get("stream"):
            return self._send(200, "text/event-stream", f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n")
        return self._send(200, "application/json", json.dumps(body))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Endpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def assert_captured_once(diagnosis, *, calls, failed):
    metrics, tokens = diagnosis.metrics, diagnosis.cost_analysis.tokens
    assert (metrics.tool_calls, metrics.events_by_type["tool_output"]) == (calls, calls)
    assert metrics.failed_tool_calls == failed
    assert metrics.model_calls == calls + 1
    assert tokens.total == (calls + 1) * (PROMPT_TOKENS + OUTPUT_TOKENS)
    assert tokens.output == (calls + 1) * OUTPUT_TOKENS
    assert "error_event" not in metrics.events_by_type
    assert diagnosis.cost_analysis.total_cost > 0


def assert_healthy(diagnosis, messages=2):
    assert_captured_once(diagnosis, calls=2, failed=0)
    assert diagnosis.findings == []
    assert diagnosis.metrics.events_by_type["message"] == messages


def assert_looping(diagnosis):
    assert_captured_once(diagnosis, calls=LOOPS, failed=LOOPS)
    (incident,) = diagnosis.failures
    assert (incident.mode, incident.severity) == ("infinite_tool_loop", "high")
    assert "find_order" in incident.summary
