"""The messages that a span recorded, as chat messages."""

from typing import Any

from critiqor_adapters.chat.messages import blocks_of, unwrapped
from critiqor_adapters.otel.conventions import kind_of
from critiqor_adapters.otel.spans import Note, Span
from critiqor_adapters.values import decoded, first, label, mapping, objects, under

ADK_CONTENT = ("gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response")

_PROMPTS = (
    "gen_ai.input.messages",
    "llm.input_messages",
    "gen_ai.prompt",
    "ai.prompt.messages",
    ADK_CONTENT[0],
)
_REPLIES = (
    *("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion"),
    *("ai.response.text", ADK_CONTENT[1]),
)
_LAST_RECORDS = ("gen_ai.choice", "gen_ai.client.inference.operation.details")
_KEYS_OF_BLOCKS = frozenset({"type", "text", "message_content"})


def prompt_of(span: Span) -> list[dict[str, Any]]:
    """The messages that a model or an agent was given, as chat messages."""
    noted = [
        {"role": note.name.split(".")[1], **note.fields}
        for note in span.notes
        if note.name.startswith("gen_ai.") and note.name.endswith(".message")
    ]
    instructions = _recorded(span, "gen_ai.system_instructions")
    system = [{"role": "system", "content": instructions}] if instructions else []
    given = _messages(span, "user", *_PROMPTS) or [_chat_message(message, "user") for message in noted]
    return system + (given or _raw_messages(span, "user", "input.value"))


def reply_of(span: Span) -> list[dict[str, Any]]:
    """What it answered. Of several candidates, only the first is acted on."""
    choices = [decoded(note.fields.get("message")) for note in span.notes if note.name == "gen_ai.choice"]
    noted = [_chat_message(c if isinstance(c, dict) else {"content": c}, "assistant") for c in choices[:1]]
    reply = (
        _messages(span, "assistant", *_REPLIES) or noted or _raw_messages(span, "assistant", "output.value")
    )
    if calls := objects(_recorded(span, "ai.response.toolCalls")):
        reply.append({"role": "assistant", "tool_calls": calls})
    return reply


def lacks_messages(span: Span) -> bool:
    """Whether a model call's messages, if they were recorded at all, are in log records yet to come."""
    return not (span.error or reply_of(span) or prompt_of(span))


def holds_reply(note: Note) -> bool:
    """It is the last record that is logged for a model call."""
    return note.name in _LAST_RECORDS or "gen_ai.output.messages" in note.fields


def _raw_messages(span: Span, role: str, name: str) -> list[dict[str, Any]]:
    """A model's span that was written by hand often holds only the request and the response as they were."""
    return _messages(span, role, name) if kind_of(span) == "model" else []


def _messages(span: Span, role: str, *names: str) -> list[dict[str, Any]]:
    for name in names:
        if recorded := span.unflattened(name) or _recorded(span, name):
            listed = first(mapping(recorded), "messages", "contents") or recorded
            if isinstance(listed, str):
                return [{"role": role, "content": listed}]
            listed = [decoded(item) for item in listed] if isinstance(listed, list) else [listed]
            return [_chat_message(message, role) for message in objects(listed)]
    return []


def _recorded(span: Span, name: str) -> Any:
    holders = (span.attributes, *(note.fields for note in span.notes))
    return decoded(next((holder[name] for holder in holders if holder.get(name)), None))


def _chat_message(message: dict[str, Any], role: str) -> dict[str, Any]:
    if "choices" in message:
        message = unwrapped(message)
    message = {**message, **under("message.", message), **mapping(message.get("message"))}
    if "parts" in mapping(message.get("content")):  # Gemini's response
        message = message["content"]
    content = first(message, "parts", "content", "contents")
    blocks = objects(blocks_of({"content": objects(decoded(content))}))
    if any(not _KEYS_OF_BLOCKS.isdisjoint(block) for block in blocks):
        content = [mapping(block.get("message_content")) or block for block in blocks]
    calls = [
        mapping(call.get("tool_call")) or _nested(call)
        for call in objects(decoded(message.get("tool_calls")))
    ]
    if name := message.get("function_call_name"):
        calls.append({"name": name, "arguments": message.get("function_call_arguments_json")})
    written = label(message.get("role")).lower().removeprefix("messagerole.") or role
    return {
        "role": written,
        "content": content,
        "tool_calls": calls or objects([message.get("function_call")]),
        "tool_call_id": first(message, "tool_call_id", "id"),
        "name": message.get("name") if written in ("tool", "function") else None,
    }


def _nested(call: dict[str, Any]) -> dict[str, Any]:
    flat = under("tool_call.", call)
    return {**call, **flat, **under("function.", flat)}
