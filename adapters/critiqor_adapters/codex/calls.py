"""A rollout's calls and their results."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from critiqor.importer import Event, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor.recent import Recent
from critiqor_adapters.codex.results import Result, result_of
from critiqor_adapters.codex.scripts import Call, as_one, calls_in, item_call, named
from critiqor_adapters.values import decoded, first, keyword, label, mapping

_SCRIPT_TOOLS = ("exec", "wait")


@dataclass
class _Script:
    code: str
    ended: list[Call] = field(default_factory=list)


class Calls:
    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self._direct: Recent[str, Call] = Recent(1000)
        self._scripts: Recent[str, _Script] = Recent(100)
        self._processes: Recent[str, tuple[Call, str]] = Recent(100)
        """The commands that run on, each with its output so far."""

    def call(self, item: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        kind, call_id = keyword(item["type"]), label(first(item, "call_id", "id"))
        tool = label(item.get("name")) or kind.removesuffix("_call")
        if (namespace := label(item.get("namespace"))).startswith("mcp__"):
            tool = f"{namespace.removesuffix('__')}__{tool}"
        given = first(item, "arguments", "input", "action")
        call = self._direct[call_id] = Call(tool, named(tool, decoded(given)))
        if tool in _SCRIPT_TOOLS and (kind == "custom_tool_call" or "cell_id" in mapping(call.args)):
            self._scripts[call_id] = _Script(str(given) if tool == "exec" else "")
        elif kind in ("web_search_call", "image_generation_call"):  # the provider keeps the result
            yield from _step(
                call_id, call, Result(f"{tool} {label(item.get('status'))}", attachments=1), common
            )
        elif tool != "write_stdin":
            yield ToolCallEvent(call_id=call_id, tool=tool, args=call.args, **common)

    def output(self, item: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        call_id, result = label(item.get("call_id")), result_of(first(item, "output", "tools"))
        call = self._direct.get(call_id) or Call("", None)
        if script := self._scripts.pop(call_id, None):
            yield from self._rest_of(script, call_id, call, result, common)
        elif call.tool == "write_stdin":
            yield from _step(call_id, *self._polled(call, result), common)
        else:
            if result.process:
                self._processes[result.process] = call, result.text
            yield _output(call_id, call.tool, result, common)

    def item(self, item: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        """A call that was made directly has been given already."""
        item_id = label(item.get("id"))
        if item_id in self._direct or not (step := item_call(item, self.cwd)):
            return
        if keyword(item.get("source")) == "user_shell":
            yield StateTransition(state="user_command", details={"command": step[0].args["cmd"]}, **common)
            return
        for script in self._scripts.values():
            script.ended.append(step[0])
        yield from _step(item_id, *step, common)

    def unanswered(self, common: dict[str, Any]) -> Iterator[Event]:
        """The scripts that a turn or a rollout ends in the middle of."""
        while self._scripts:
            call_id, script = self._scripts.popitem()
            if script.code and not script.ended:
                tool, args = as_one(calls_in(script.code), script.code)
                yield ToolCallEvent(call_id=call_id, tool=tool, args=args, **common)

    def _polled(self, poll: Call, result: Result) -> tuple[Call, Result]:
        """The poll that sees a command end stands for that command, so that its check has a result."""
        process = label(mapping(poll.args).get("session_id"))
        if not (started := self._processes.pop(process, None)):
            return poll, result
        if result.exit_code is None:
            self._processes[process] = started[0], (started[1] + result.text)[-100_000:]
            return poll, result
        return started[0], Result(started[1] + result.text, result.status, result.exit_code)

    def _rest_of(
        self, script: _Script, call_id: str, call: Call, result: Result, common: dict[str, Any]
    ) -> Iterator[Event]:
        written = calls_in(script.code)
        if not script.ended:
            yield from _step(call_id, as_one(written, script.code) if script.code else call, result, common)
            return
        for ended in script.ended:
            if same := [other for other in written if _is_same(other, ended)]:
                written.remove(same[0])
        if result.status in ("error", "blocked") and result.exit_code is None:
            yield from _step(call_id, as_one(written[:1], script.code), result, common)
        elif plans := [other for other in written if other.tool == "update_plan"]:
            yield from _step(call_id, plans[-1], Result("Plan updated", "ok"), common)


def _is_same(written: Call, ended: Call) -> bool:
    command = mapping(written.args).get("cmd")
    return written.tool == ended.tool and command in (None, mapping(ended.args).get("cmd"))


def _step(call_id: str, call: Call, result: Result, common: dict[str, Any]) -> Iterator[Event]:
    yield ToolCallEvent(call_id=call_id, tool=call.tool, args=call.args, **common)
    yield _output(call_id, call.tool, result, common)


def _output(call_id: str, tool: str, result: Result, common: dict[str, Any]) -> ToolOutputEvent:
    return ToolOutputEvent(
        call_id=call_id,
        tool=tool,
        text=result.text,
        status=result.status,
        exit_code=result.exit_code,
        attachments=result.attachments,
        **common,
    )
