"""A model on loopback that follows a script, in the dialect of whichever agent asks."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from uuid import uuid4

from tests.support.loopback import LoopbackModel


@dataclass(frozen=True)
class Step:
    """One reply of the model. `usage` adds the dialect's own fields to the usage that is served."""

    text: str = ""
    command: str | None = None
    tool: str | None = None
    args: dict | str | None = None
    usage: dict = field(default_factory=dict)


def say(text, **usage):
    return Step(text=text, usage=usage)


def shell(command, **usage):
    """Calls the agent's shell tool, whatever it is named."""
    return Step(command=command, usage=usage)


def call(tool, args, **usage):
    return Step(tool=tool, args=args, usage=usage)


class Dialect:
    """One provider's API."""

    cache_writes = 0
    """Tokens that each call writes to the cache, where the API reports them."""

    def serves(self, path):
        raise NotImplementedError

    def is_work(self, request):
        """False for a request on the side, such as one for a title, which takes no step of the script."""
        return bool(request.get("tools"))

    def answer(self, request, step, tokens, number):
        """A dict is sent as JSON and a list as server-sent events. `number` is unique, for ids."""
        raise NotImplementedError


class ScriptedModel(LoopbackModel):
    """Each request takes the next step. A step can be a function of the request, which may wait."""

    def __init__(self, dialect):
        self.requests = []
        """The body of each request that took a step."""
        self.served = []
        """For each of them: fresh input, output, cache reads and cache writes."""
        self._dialect = dialect
        self._steps = deque()
        self._asked = 0
        self._lock = threading.Lock()
        super().__init__(_Handler)

    def script(self, *steps):
        """Replaces what is left of the script."""
        self._steps = deque(steps)

    @property
    def tokens(self):
        return [sum(column) for column in zip(*self.served, strict=True)]

    def was_told(self, text):
        return json.dumps(text)[1:-1] in json.dumps(self.requests)

    def respond(self, path, request):
        if not self._dialect.serves(path):
            return None
        with self._lock:
            number = self._asked = self._asked + 1
            step, tokens = say("OK."), (0, 0, 0, 0)
            if self._dialect.is_work(request):
                step = self._steps.popleft() if self._steps else say("The script has ended.")
                # No two calls cost the same, so that one counted twice cannot make up for one missed.
                tokens = (1000 + 7 * number, 20 + number, 400 + 3 * number, self._dialect.cache_writes)
                self.requests.append(request)
                self.served.append(tokens)
        return self._dialect.answer(request, step(request) if callable(step) else step, tokens, number)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        answer = self.server.model.respond(self.path.partition("?")[0], request)
        is_stream = isinstance(answer, list)
        self.send_response(404 if answer is None else 200)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Request-Id", f"req_{uuid4().hex}")
        self.end_headers()
        self.wfile.write(("".join(map(_event, answer)) if is_stream else json.dumps(answer or {})).encode())

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"
