"""Logs as other programs write them, and the events that Critiqor reads from them."""

import json

from critiqor.diagnosis import Diagnosis
from critiqor.importing.batch import Batch
from critiqor.importing.ending import is_added_ending
from critiqor.importing.executors import Workers
from critiqor.importing.formats import read_file, recognize
from critiqor.importing.inputs import list_inputs
from critiqor.importing.scratch import scratch_folder
from critiqor.reading.log import Log
from critiqor.settings import Settings

FAILURE = "cat: missing.txt: No such file or directory"


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1))
    return path


def write_lines(path, values, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode) as file:
        file.writelines(json.dumps(value) + "\n" for value in values)
    return path


def events_in(path):
    """Without the ending that an import gives to a log that stops in the middle of a turn."""
    (events,) = read_file(path)
    return [event for event in events if not is_added_ending(event)]


def diagnosed(store, *paths):
    """What `critiqor diagnose` reports, without the cost of starting it."""
    with scratch_folder(store) as scratch:
        inputs = list_inputs(map(str, paths), store, scratch, 20)
        reports = Batch(store, Settings(), Workers(), scratch).diagnose(inputs)
        return [report for report in reports if isinstance(report, Diagnosis)]


def format_of(path):
    return recognize(Log(path))[0]


def of_type(events, kind):
    return [event for event in events if event.type == kind]


def story(events):
    """Who said and did what, without the bookkeeping."""
    told = {
        "message": lambda event: (event.role, event.text),
        "tool_call": lambda event: ("call", event.tool, event.args),
        "tool_output": lambda event: ("result", event.tool, event.text),
    }
    return [told[event.type](event) for event in events if event.type in told]


def tokens(events):
    kinds = ("input", "output", "cache_read", "cache_write")
    return [sum(getattr(usage, kind) or 0 for usage in of_type(events, "token_usage")) for kind in kinds]


def openai_call(call_id, tool, **args):
    return {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}


def openai_chat(task="Show missing.txt", failures=0):
    messages = [{"role": "user", "content": task}]
    for number in range(failures):
        call = openai_call(f"call_{number}", "shell", command="cat missing.txt")
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": f"Error: {FAILURE}"})
    return [*messages, {"role": "assistant", "content": "That is all I have."}]


class ClaudeLines:
    """Builds a Claude Code transcript."""

    def __init__(self, session="s1", **everywhere):
        self.lines = []
        self._everywhere = {"sessionId": session, "isSidechain": False, **everywhere}
        self._prefix = everywhere.get("agentId", session)
        self.second = 0

    def add(self, kind, **fields):
        self.second += 1
        stamp = f"2026-01-05T10:{self.second // 60:02d}:{self.second % 60:02d}.000Z"
        ids = {"uuid": f"{self._prefix}-{len(self.lines)}", "parentUuid": None}
        self.lines.append({"type": kind, **ids, **self._everywhere, "timestamp": stamp, **fields})
        return self

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def block(self, reply, block, output=50, stop=None):
        usage = {"input_tokens": 100, "output_tokens": output, "cache_read_input_tokens": 1000}
        usage["cache_creation_input_tokens"] = 10
        message = {"id": reply, "role": "assistant", "model": "claude-sonnet-4-5", "content": [block]}
        return self.add("assistant", message={**message, "stop_reason": stop, "usage": usage})

    def says(self, text):
        return self.block(f"m{len(self.lines)}", {"type": "text", "text": text}, stop="end_turn")

    def result(self, call_id, text, error=False, **fields):
        return self.user(
            [{"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": error}], **fields
        )

    def tool(self, tool, args, text, error=False, **fields):
        call_id = f"toolu_{len(self.lines)}"
        self.block(f"m{len(self.lines)}", {"type": "tool_use", "id": call_id, "name": tool, "input": args})
        return self.result(call_id, text, error, **fields)

    def loops(self, times=8):
        for _ in range(times):
            self.tool("Bash", {"command": "cat missing.txt"}, f"Exit code 1\n{FAILURE}", error=True)
        return self


def span(span_id, name, start, end, attributes=None, *, parent="", trace="a" * 32, error=None, events=()):
    def wrapped(value):
        return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": _text(value)}

    def listed(fields):
        return [{"key": key, "value": wrapped(value)} for key, value in fields.items()]

    return {
        "traceId": trace,
        "spanId": f"{span_id:016x}",
        "parentSpanId": parent and f"{parent:016x}",
        "name": name,
        "startTimeUnixNano": str((1_767_000_000 + start) * 10**9),
        "endTimeUnixNano": str((1_767_000_000 + end) * 10**9),
        "attributes": listed(attributes or {}),
        "status": {"code": 2, "message": error} if error else {},
        "events": [{"name": name, "attributes": listed(fields)} for name, fields in events],
    }


def otlp(*spans):
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "helper"}}]}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def _text(value):
    return value if isinstance(value, str) else json.dumps(value)
