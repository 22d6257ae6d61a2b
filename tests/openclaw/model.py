"""A scripted model on loopback that speaks OpenAI's chat completions. It is the only stand-in."""

import json
import threading
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import LoopbackModel

PATIENCE_SECONDS = 500


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    thinking: str = ""
    status: int = 200
    prompt_tokens: int | None = None
    """By default, a quarter of the request's characters."""
    cached_tokens: int | None = None
    """By default, what the script's previous request held."""
    wait_for: threading.Event | None = None


def say(text, **more):
    return Reply(text, **more)


def call(tool, args, text="", **more):
    return Reply(text, [(tool, args)], **more)


def shell(command, text="", **more):
    return call("exec", {"command": command}, text, **more)


def wrapped(tool, args, text="", **more):
    return call("tool_call", {"id": tool, "args": args}, text, **more)


@dataclass
class Served:
    prompt: str
    reply: Reply
    request: dict
    usage: Counter


class ScriptedModel(LoopbackModel):
    """`script(prompt, replies)`: each request of a turn that began with `prompt` gets the next reply."""

    def __init__(self):
        self.served = []
        self.summary = "The user asked for a few checks."
        """The answer to a request without tools, such as a compaction's."""
        self._scripts = {}
        self._last_prompt_tokens = {}
        self._lock = threading.Lock()
        super().__init__(_Handler, "/v1")

    def script(self, prompt, replies):
        """A reply can be a function of the request."""
        self._scripts[prompt] = iter(replies)
        return prompt

    def served_for(self, prompt):
        return [served for served in self.served if served.prompt == prompt]

    def calls(self, prompt=None):
        """Those that were asked for, each out of its wrapper."""
        calls = [c for served in self.served if prompt in (None, served.prompt) for c in served.reply.calls]
        return [(args["id"], args["args"]) if tool == "tool_call" else (tool, args) for tool, args in calls]

    def tokens(self, prompt=None):
        return sum((served.usage for served in self.served if prompt in (None, served.prompt)), Counter())

    def answer(self, request):
        with self._lock:
            prompt = self._prompt_of(request) if request.get("tools") else None
            fallback = say("OK." if request.get("tools") else self.summary)
            reply = next(self._scripts.get(prompt, iter(())), fallback)
            reply = reply(request) if callable(reply) else reply
            tokens = reply.prompt_tokens or len(json.dumps([request["messages"], request.get("tools")])) // 4
            cached = (
                self._last_prompt_tokens.get(prompt, 0)
                if reply.cached_tokens is None
                else reply.cached_tokens
            )
            cached = min(cached, tokens)
            self._last_prompt_tokens[prompt] = tokens
            output = 10 + len(reply.text + json.dumps(reply.calls)) // 4
            usage = Counter(input=tokens - cached, cache_read=cached, output=output)
            self.served.append(Served(prompt, reply, request, usage if reply.status == 200 else Counter()))
            return len(self.served), self.served[-1]

    def _prompt_of(self, request):
        for message in reversed(request["messages"]):
            text = text_of(message)
            typed = message["role"] == "user" and not text.startswith("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT")
            if typed and (known := [prompt for prompt in self._scripts if prompt in text]):
                return max(known, key=len)
        return None


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.path.endswith("/chat/completions"):
            return self._send(404, "application/json", "{}")
        number, served = self.server.model.answer(request)
        reply = served.reply
        if reply.wait_for:
            reply.wait_for.wait(PATIENCE_SECONDS)
        if reply.status != 200:
            return self._send(
                reply.status, "application/json", json.dumps({"error": {"message": reply.text}})
            )
        head = {"id": f"reply{number}", "object": "chat.completion.chunk", "model": request["model"]}
        lines = [json.dumps(head | chunk) for chunk in _chunks(number, served)]
        return self._send(200, "text/event-stream", "".join(f"data: {x}\n\n" for x in [*lines, "[DONE]"]))

    def _send(self, status, kind, body):
        try:
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(body.encode())
        except ConnectionError:  # the turn was aborted
            pass

    def log_message(self, *_):
        pass


def _chunks(number, served):
    reply, usage = served.reply, served.usage
    calls = [
        {
            "index": index,
            "id": f"call{number}x{index}",
            "type": "function",
            "function": {"name": tool, "arguments": json.dumps(args)},
        }
        for index, (tool, args) in enumerate(reply.calls)
    ]
    for name, value in (
        ("reasoning_content", reply.thinking),
        ("content", reply.text),
        ("tool_calls", calls),
    ):
        if value:
            yield {"choices": [{"index": 0, "delta": {"role": "assistant", name: value}}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}]}
    totals = {
        "prompt_tokens": usage["input"] + usage["cache_read"],
        "completion_tokens": usage["output"],
        "total_tokens": usage.total(),
        "prompt_tokens_details": {"cached_tokens": usage["cache_read"]},
    }
    yield {"choices": [], "usage": totals}
