"""The shape of one chat message, in the dialect of OpenAI, Anthropic or their near relations."""

import re
from typing import Any

from critiqor.importer import TokenUsage
from critiqor.lazy_regex import regex
from critiqor.reading.usage import token_usage
from critiqor_adapters.values import amount, decoded, first, label, mapping, objects

ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "agent", "bot"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "ipython", "observation", "environment", "tool_result"), "tool"),
}

_CALL_TYPES = ("tool_use", "_call", "tool-call")
_RESULT_TYPES = ("tool_result", "_call_output", "tool_search_output", "tool-result", "tool_call_response")
_ACTION_TYPES = _CALL_TYPES + _RESULT_TYPES
_TYPES_BY_KEY = {
    **dict.fromkeys(("functionCall", "function_call", "toolUse"), "tool_use"),
    **dict.fromkeys(("functionResponse", "function_response", "toolResult"), "tool_result"),
    **dict.fromkeys(("reasoningContent", "cachePoint"), "reasoning"),
    **dict.fromkeys(("inlineData", "inline_data", "image", "document"), "blob"),
}
_CONTENT_KEYS = ("content", "parts", "value", "text")
_LIKE_AN_ACTION = regex(
    r"(tool|function)s?[_-]?(call|use|invocation|request|result|response|output)s?|actions?|commands?|observations?",
    re.IGNORECASE,
)


def unwrapped(item: dict[str, Any]) -> dict[str, Any]:
    """The message inside an API response or a serialised LangChain object, with the wrapper's usage."""
    if len(item) == 2 and "role" in item and "content" in item:
        return item
    if choices := objects(first(item, "choices", "candidates")):
        return {**item, "role": "assistant", **mapping(first(choices[0], "message", "content"))}
    if isinstance(item.get("kwargs"), dict) and isinstance(item.get("id"), list) and item["id"]:
        return {"type": label(item["id"][-1]).removesuffix("Message"), **item["kwargs"]}
    if item.get("from") == "function_call":  # ShareGPT
        calls = decoded(item.get("value"))
        return {"role": "assistant", "tool_calls": calls if isinstance(calls, list) else [calls]}
    if "role" not in item:
        for wrapper in ("message", "data", "payload"):
            inner = mapping(item.get(wrapper))
            if "role" in inner or is_action(inner) or ("content" in inner and "type" in item):
                return item | inner
    return item


def speaker_of(message: dict[str, Any]) -> str:
    """The role as written, which in a transcript of several agents can be an agent's name."""
    written = label(first(message, "role", "from", "speaker", "sender", "source"))
    return written.strip() or (kind if (kind := label(message.get("type"))).lower() in ROLES else "")


def role_of(message: dict[str, Any]) -> str | None:
    return ROLES.get(speaker_of(message).lower())


def is_message(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    message = unwrapped(item)
    if speaker_of(message):
        return any(name in message for name in (*_CONTENT_KEYS, "tool_calls", "function_call"))
    return message.get("object") == "response" or ("call_id" in message and is_action(message))


def is_from_model(item: dict[str, Any]) -> bool:
    message = unwrapped(item)
    return role_of(message) == "assistant" or is_call(message) or item.get("type") == "reasoning"


def content_of(message: dict[str, Any]) -> Any:
    return first(message, *_CONTENT_KEYS, "refusal")


def blocks_of(message: dict[str, Any]) -> list[Any]:
    content = content_of(message)
    return [_typed(block) for block in (content if isinstance(content, list) else [content])]


def holds_actions(message: dict[str, Any]) -> bool:
    return bool(listed_calls(message)) or any(map(is_action, blocks_of(message)))


def is_call(block: Any) -> bool:
    return label(mapping(block).get("type")).endswith(_CALL_TYPES)


def is_result(block: Any) -> bool:
    return label(mapping(block).get("type")).endswith(_RESULT_TYPES)


def is_action(block: Any) -> bool:
    return label(mapping(block).get("type")).endswith(_ACTION_TYPES)


def listed_calls(message: dict[str, Any]) -> list[dict[str, Any]]:
    """The calls that stand beside the content, and not in it."""
    for holder in (message, mapping(message.get("additional_kwargs"))):
        if calls := objects(decoded(holder.get("tool_calls"))) or objects([holder.get("function_call")]):
            return calls
    return []


def name_of_actions(message: dict[str, Any]) -> str | None:
    """A field or a type of block that, by its name, holds calls or results, in whatever shape."""
    types = (label(block.get("type")) for block in objects(content_of(message)))
    names = (*(name for name, value in message.items() if value), label(message.get("type")), *types)
    return next(filter(_LIKE_AN_ACTION.fullmatch, names), None)


def usage_of(message: dict[str, Any], **common: Any) -> TokenUsage | None:
    fields = mapping(message.get("response_metadata")) | message
    usage = first(fields, "usage", "usage_metadata", "usageMetadata", "token_usage", "models_usage")
    if not usage:
        return None
    model = label(first(fields, "model", "model_name", "modelVersion", "model_version"))
    return token_usage(usage, model=model or None, cost=amount(message.get("cost")), **common)


def _typed(block: Any) -> Any:
    """Gemini and Bedrock say what a block is by its one key. A dumped object has the others as nulls."""
    if not isinstance(block, dict) or "type" in block:
        return block
    given = {name: value for name, value in block.items() if value is not None}
    for name, value in given.items():
        if name in _TYPES_BY_KEY and isinstance(value, dict):
            return {**value, "type": _TYPES_BY_KEY[name]}
    return given if "text" in given else block
