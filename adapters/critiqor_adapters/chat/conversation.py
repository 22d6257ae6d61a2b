"""Chat messages as events."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import repeat
from typing import Any

from critiqor.importer import (
    ContextEvent,
    ErrorEvent,
    Event,
    Message,
    ToolCallEvent,
    ToolOutputEvent,
    UnknownRecord,
)
from critiqor.recent import Recent
from critiqor_adapters.chat.messages import (
    blocks_of,
    is_action,
    is_call,
    is_result,
    listed_calls,
    role_of,
    speaker_of,
    unwrapped,
    usage_of,
)
from critiqor_adapters.chat.results import output_event
from critiqor_adapters.content import text_of, without_reasoning
from critiqor_adapters.values import decoded, first, integer, label, mapping, objects, seconds

_ARGUMENT_KEYS = (
    *("arguments", "input", "args", "parameters"),
    *("action", "actions", "operation", "queries", "code", "revised_prompt"),  # of OpenAI's built-in tools
)
_CALL_ID_KEYS = ("call_id", "toolCallId", "toolUseId")


class Conversation:
    """Remembers the calls that await a result, since a result seldom names its tool."""

    def __init__(self) -> None:
        self._tools: Recent[str, str] = Recent()

    def events(self, item: dict[str, Any], **common: Any) -> Iterator[Event]:
        message = unwrapped(item)
        if "time" not in common:
            common["time"] = seconds(first(message, "timestamp", "created_at", "created", "time"))
        role = role_of(message)
        if role == "assistant" and (name := label(message.get("name"))):
            common.setdefault("agent", name)
        if usage := usage_of(message, **common):
            yield usage
        if role == "tool" and not any(map(is_result, blocks_of(message))):
            yield self._result(message, common)
        elif role:
            yield from self._spoken(message, role, common)
        else:
            yield from self._item(message, common)

    def _spoken(self, message: dict[str, Any], role: str, common: dict[str, Any]) -> Iterator[Event]:
        actions, said = [], []
        for block in blocks_of(message):
            if is_action(block):
                actions.append(block)
            elif _is_compaction(block):
                yield _compaction(block, common)
            elif words := text_of(block):
                said.append(words)
        calls = [] if any(map(is_call, actions)) else listed_calls(message)
        text = "\n".join(said)
        # Results answer the turn before. A hosted tool's comes with the answer that rests on it.
        if role != "assistant" or (actions and is_result(actions[-1])):
            yield from map(self._action, actions, repeat(common))
            actions = []
        if (text := without_reasoning(text) if role == "assistant" else text).strip():
            speaker: Any = "user" if role == "tool" else role
            final = not (calls or actions or message.get("phase") == "commentary")
            yield Message(role=speaker, text=text, final=final, **common)
        yield from map(self._action, actions, repeat(common))
        yield from map(self._call, calls, repeat(common))

    def _item(self, item: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        """An entry without a role: an item of the Responses API, a whole response, or an error."""
        if is_result(item):
            yield self._result(item, common)
        elif is_call(item):
            yield self._call(item, common)
            if not item.get("call_id") and item["type"] not in ("function_call", "tool_use"):
                yield self._hosted_result(item, common)
        elif _is_compaction(item):
            yield _compaction(item, common)
        elif speaker := speaker_of(item):
            raise ValueError(f"its role, {speaker!r}, is unknown")
        elif item.keys().isdisjoint(("usage", "output", "error")):
            _pass_over(label(item.get("type")))
        else:
            for part in objects(item.get("output")):
                with suppress(UnknownRecord):
                    yield from self.events(part, **common)
            if error := item.get("error"):
                status = integer(first(item, "status_code", "status"))
                message = text_of(mapping(error).get("message") or error)
                yield ErrorEvent(origin="provider", message=message, status_code=status, **common)

    def _action(self, block: dict[str, Any], common: dict[str, Any]) -> Event:
        return self._result(block, common) if is_result(block) else self._call(block, common)

    def _call(self, call: dict[str, Any], common: dict[str, Any]) -> ToolCallEvent:
        call = call | mapping(first(call, "function", "custom"))
        call_id = label(first(call, *_CALL_ID_KEYS, "id"))
        kind = label(call.get("type"))
        built_in = kind.removesuffix("_call") if kind.endswith("_call") and kind != "function_call" else ""
        tool = label(first(call, "name", "toolName", "function")) or built_in
        self._tools[call_id] = tool
        args = decoded(first(call, *_ARGUMENT_KEYS))
        return ToolCallEvent(call_id=call_id, tool=tool or "unknown tool", args=args, **common)

    def _result(self, result: dict[str, Any], common: dict[str, Any]) -> ToolOutputEvent:
        call_id = label(first(result, "tool_call_id", "tool_use_id", *_CALL_ID_KEYS))
        if not call_id:
            listed = result.get("tool_call_ids")
            own_id = label(listed[0] if listed and isinstance(listed, list) else result.get("id"))
            call_id = own_id if own_id in self._tools else ""
        awaited = self._tools.pop(call_id, "")
        named = label(first(result, "name", "toolName"))
        tool = (awaited or named) if call_id else (named or awaited)
        return output_event(result, call_id=call_id, tool=tool, **common)

    def _hosted_result(self, call: dict[str, Any], common: dict[str, Any]) -> ToolOutputEvent:
        """The provider ran the tool. The item holds its result only if the request asked for that."""
        output = self._result(call | {"call_id": call.get("id")}, common)
        if not (output.text or output.attachments or output.status):
            output.sha256 = unrecorded(output.call_id)
        return output


def unrecorded(identity: str) -> str:
    """Stands in for the hash of content that the log left out, which must look neither empty nor repeated."""
    return f"unrecorded-{identity}"


def _pass_over(kind: str) -> None:
    if kind in ("", "message"):
        raise ValueError("it has no role")
    if kind != "reasoning":
        raise UnknownRecord(kind)


def _is_compaction(block: Any) -> bool:
    return mapping(block).get("type") == "compaction"


def _compaction(block: dict[str, Any], common: dict[str, Any]) -> ContextEvent:
    return ContextEvent(action="compaction", summary=text_of(block.get("content")) or None, **common)
