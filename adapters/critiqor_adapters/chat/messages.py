"""One chat message as events, in the dialect of OpenAI, Anthropic or their near relations."""

from collections.abc import Iterator
from typing import Any

from critiqor.importer import ErrorEvent, Event, Message, ToolCallEvent, ToolOutputEvent
from critiqor_adapters.recent import Recent
from critiqor_adapters.values import (
    amount,
    attachments_in,
    decoded,
    first,
    integer,
    label,
    mapping,
    objects,
    seconds,
    text_of,
    token_usage,
)

ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "agent", "bot"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "ipython", "observation", "tool_result"), "tool"),
}

_CALL_TYPES = ("tool_use", "_call", "tool-call")
_RESULT_TYPES = ("tool_result", "_call_output", "tool-result", "tool_call_response")
_CALL_WRAPPERS = ("functionCall", "function_call", "toolUse")
_RESULT_WRAPPERS = ("functionResponse", "function_response", "toolResult")


def unwrapped(item: dict[str, Any]) -> dict[str, Any]:
    """The message inside an API response or a serialised LangChain object, with the wrapper's usage."""
    if choices := objects(item.get("choices")):
        return {**item, "role": "assistant", **mapping(choices[0].get("message"))}
    if isinstance(item.get("kwargs"), dict) and isinstance(item.get("id"), list) and item["id"]:
        return {"type": label(item["id"][-1]).removesuffix("Message"), **item["kwargs"]}
    if "role" not in item:
        for wrapper in ("message", "data", "payload"):
            inner = mapping(item.get(wrapper))
            if (
                "role" in inner
                or _is_call(inner)
                or _is_result(inner)
                or ("content" in inner and "type" in item)
            ):
                return {**item, **inner}
    return item


def speaker_of(message: dict[str, Any]) -> str:
    """The role as written, which in a transcript of several agents can be an agent's name."""
    written = label(first(message, "role", "from", "speaker", "sender", "source"))
    return written.strip() or (kind if (kind := label(message.get("type"))).lower() in ROLES else "")


def is_message(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    message = unwrapped(item)
    if speaker_of(message):
        return any(
            name in message for name in ("content", "parts", "value", "text", "tool_calls", "function_call")
        )
    return "call_id" in message and (_is_call(message) or _is_result(message))


def is_from_model(item: dict[str, Any]) -> bool:
    message = unwrapped(item)
    return (
        ROLES.get(speaker_of(message).lower()) == "assistant"
        or _is_call(message)
        or item.get("type") == "reasoning"
    )


def content_of(message: dict[str, Any]) -> Any:
    return first(message, "content", "parts", "value", "text", "refusal")


def without_reasoning(text: str) -> str:
    """Some models write their reasoning ahead of the reply, between tags."""
    for tag in ("think", "thinking"):
        if text.lstrip().startswith(f"<{tag}>"):
            return text.partition(f"</{tag}>")[2].lstrip()
    return text


def holds_actions(message: dict[str, Any]) -> bool:
    blocks = map(_typed, objects(content_of(message)))
    return bool(_listed_calls(message)) or any(_is_call(block) or _is_result(block) for block in blocks)


def _is_call(block: dict[str, Any]) -> bool:
    return label(block.get("type")).endswith(_CALL_TYPES)


def _is_result(block: dict[str, Any]) -> bool:
    return label(block.get("type")).endswith(_RESULT_TYPES)


def _typed(block: Any) -> Any:
    """Gemini and Bedrock say what a block is by its one key."""
    if isinstance(block, dict) and "type" not in block:
        if inner := mapping(first(block, *_CALL_WRAPPERS)):
            return {**inner, "type": "tool_use"}
        if inner := mapping(first(block, *_RESULT_WRAPPERS)):
            return {**inner, "type": "tool_result"}
        if "reasoningContent" in block:
            return {"type": "reasoning"}
    return block


class Conversation:
    """Remembers the calls that await a result, since a result seldom names its tool."""

    def __init__(self) -> None:
        self._tools: Recent[str, str] = Recent()

    def events(self, item: dict[str, Any], **common: Any) -> Iterator[Event]:
        message = unwrapped(item)
        common.setdefault("time", seconds(first(message, "timestamp", "created_at", "created", "time")))
        role = ROLES.get(speaker_of(message).lower())
        if role == "assistant" and (name := label(message.get("name"))):
            common.setdefault("agent", name)
        if usage := usage_of(message, **common):
            yield usage
        if role == "tool" and not any(_is_result(_typed(part)) for part in objects(content_of(message))):
            yield self._result(message, common)
        elif role:
            yield from self._spoken(message, role, common)
        else:
            yield from self._item(message, common)

    def _spoken(self, message: dict[str, Any], role: str, common: dict[str, Any]) -> Iterator[Event]:
        content = content_of(message)
        blocks = [_typed(block) for block in content] if isinstance(content, list) else [_typed(content)]
        actions = [block for block in objects(blocks) if _is_call(block) or _is_result(block)]
        said = [
            block
            for block in blocks
            if not (isinstance(block, dict) and (_is_call(block) or _is_result(block)))
        ]
        calls = [] if any(map(_is_call, actions)) else _listed_calls(message)
        if role != "assistant":  # results answer the turn before, so they precede what is said beside them
            yield from (self._action(block, common) for block in actions)
            actions = []
        text = "\n".join(filter(None, map(text_of, said)))
        if (text := without_reasoning(text) if role == "assistant" else text).strip():
            # A hosted tool's result comes in the same message as the answer that rests on it.
            answered = bool(actions) and _is_result(actions[-1])
            if answered:
                yield from (self._action(block, common) for block in actions)
                actions = []
            speaker: Any = "user" if role == "tool" else role
            yield Message(role=speaker, text=text, final=not (calls or actions), **common)
        yield from (self._action(block, common) for block in actions)
        yield from (self._call(call, common) for call in calls)

    def _item(self, item: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        """An entry without a role: an item of the Responses API, a whole response, or an error."""
        if _is_result(item):
            yield self._result(item, common)
        elif _is_call(item):
            yield self._call(item, common)
            if "call_id" not in item:  # a hosted tool, whose result is in the same item
                yield self._result({**item, "call_id": item.get("id")}, common)
        elif isinstance(item.get("output"), list):
            for part in objects(item["output"]):
                yield from self.events(part, **common)
        elif error := item.get("error"):
            status = integer(first(item, "status_code", "status"))
            message = text_of(mapping(error).get("message") or error)
            yield ErrorEvent(origin="provider", message=message, status_code=status, **common)
        elif "type" not in item and "usage" not in item:
            raise ValueError("not a message")

    def _action(self, block: dict[str, Any], common: dict[str, Any]) -> Event:
        return self._result(block, common) if _is_result(block) else self._call(block, common)

    def _call(self, call: dict[str, Any], common: dict[str, Any]) -> ToolCallEvent:
        call = {**call, **mapping(first(call, "function", "custom"))}
        call_id = label(first(call, "call_id", "id", "toolCallId", "toolUseId"))
        tool = label(first(call, "name", "toolName")) or label(call.get("type")).removesuffix("_call")
        self._tools[call_id] = tool
        args = decoded(first(call, "arguments", "input", "args", "parameters", "action", "queries", "code"))
        return ToolCallEvent(call_id=call_id, tool=tool or "unknown tool", args=args, **common)

    def _result(self, result: dict[str, Any], common: dict[str, Any]) -> ToolOutputEvent:
        call_id = label(first(result, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId"))
        if not call_id and (own_id := label(result.get("id"))) in self._tools:
            call_id = own_id
        awaited = self._tools.pop(call_id, "")
        named = label(first(result, "name", "toolName"))
        content = first(
            result, "content", "output", "result", "response", "results", "value", "text", "error"
        )
        flag = first(result, "is_error", "isError")
        failed = flag is True or result.get("status") in ("error", "failed") or bool(result.get("error"))
        return ToolOutputEvent(
            call_id=call_id,
            tool=(awaited or named) if call_id else (named or awaited),
            text=text_of(content),
            status="error" if failed else "ok" if flag is False else None,
            exit_code=exit_code_in(content),
            attachments=attachments_in(content),
            **common,
        )


def _listed_calls(message: dict[str, Any]) -> list[dict[str, Any]]:
    for holder in (message, mapping(message.get("additional_kwargs"))):
        if calls := objects(decoded(holder.get("tool_calls"))) or objects([holder.get("function_call")]):
            return calls
    return []


def exit_code_in(content: Any) -> int | None:
    """The exit code of a result that is an object, or JSON for one."""
    if isinstance(content, str) and "ode" not in content:
        return None
    fields = mapping(decoded(content))
    fields = {**mapping(fields.get("metadata")), **fields}
    return integer(first(fields, "exit_code", "exitCode", "returncode", "return_code"))


def usage_of(message: dict[str, Any], **common: Any) -> Event | None:
    metadata = mapping(message.get("response_metadata"))
    usage = first(
        {**metadata, **message}, "usage", "usage_metadata", "usageMetadata", "token_usage", "models_usage"
    )
    if not usage:
        return None
    model = label(first({**metadata, **message}, "model", "model_name", "modelVersion"))
    return token_usage(usage, model=model or None, cost=amount(message.get("cost")), **common)
