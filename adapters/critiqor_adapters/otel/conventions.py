"""What a span means, under the GenAI conventions (old and new), OpenInference, OpenLLMetry or the AI SDK."""

from typing import Any, Literal

from critiqor.importer import TokenUsage
from critiqor_adapters.otel.spans import Span
from critiqor_adapters.values import amount, count, decoded, first, label, mapping, objects

Kind = Literal["model", "tool", "agent", "other"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(
        ("llm", "chat", "text_completion", "generate_content", "completion", "generation"), "model"
    ),
    **dict.fromkeys(("tool", "execute_tool", "retriever", "retrieval"), "tool"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
    **dict.fromkeys(
        (
            "chain",
            "workflow",
            "invoke_workflow",
            "task",
            "embedding",
            "embeddings",
            "create_agent",
            "reranker",
            "guardrail",
            "evaluator",
        ),
        "other",
    ),
}
_KIND_NAMES = ("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "llm.request.type")
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "tool_name")
_MODEL_NAMES = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "ai.model.id", "llm.model")
_FAMILIES = ("gen_ai.", "openinference.", "llm.", "traceloop.", "ai.", "tool.")
_DEEPEST_NAME = 12


def is_about_agents(span: Span) -> bool:
    return kind_of(span) != "other" or any(name.startswith(_FAMILIES) for name in span.attributes)


def kind_of(span: Span) -> Kind:
    for name in _KIND_NAMES:
        if kind := _KINDS.get(label(span.attributes.get(name)).lower()):
            return kind
    if span.get(*_TOOL_NAMES) or span.name.startswith("execute_tool"):
        return "tool"
    if span.name.startswith("invoke_agent"):
        return "agent"
    return "model" if model_of(span) or _tokens(span, "input_tokens", "prompt_tokens", "prompt") else "other"


def conversation_of(span: Span) -> str:
    return label(span.get("gen_ai.conversation.id", "session.id"))


def agent_of(span: Span) -> str:
    named = label(span.get("gen_ai.agent.name", "agent.name", "agent_name"))
    return named or (span.name.removeprefix("invoke_agent").strip() if kind_of(span) == "agent" else "")


def model_of(span: Span) -> str | None:
    return label(span.get(*_MODEL_NAMES)) or None


def tool_of(span: Span) -> str:
    named = label(span.get(*_TOOL_NAMES, "traceloop.entity.name"))
    return named or span.name.removeprefix("execute_tool").strip() or "unknown tool"


def call_id_of(span: Span) -> str:
    return label(span.get("gen_ai.tool.call.id", "tool_call.id", "tool.id", "tool.call_id", "ai.toolCall.id"))


def input_of(span: Span) -> Any:
    """A tool's arguments, or the request to an agent."""
    recorded = span.get(
        *(
            "gen_ai.tool.call.arguments",
            "gen_ai.tool.arguments",
            "gen_ai.tool.input",
            "tool.arguments",
            "tool_arguments",
        ),
        *(
            "input.value",
            "tool.input",
            "ai.toolCall.args",
            "traceloop.entity.input",
            "gcp.vertex.agent.tool_call_args",
        ),
    )
    if recorded is None:
        recorded = next(
            (n.fields.get("content") for n in span.notes if n.name == "gen_ai.tool.message"), None
        )
    value = decoded(_own_attribute(span, ".input") if recorded is None else recorded)
    # An instrumentor that wraps a function records the call as Python made it.
    is_wrapped = isinstance(value, dict) and "kwargs" in value and not value.get("args")
    return value["kwargs"] if is_wrapped else value


def output_of(span: Span) -> Any:
    recorded = span.get(
        *(
            "gen_ai.tool.call.result",
            "gen_ai.tool.result",
            "gen_ai.tool.output",
            "tool.result",
            "tool_response",
        ),
        *(
            "output.value",
            "tool.output",
            "ai.toolCall.result",
            "traceloop.entity.output",
            "gcp.vertex.agent.tool_response",
        ),
    )
    if recorded is None:
        recorded = _own_attribute(span, ".output")
    if recorded is None and (documents := _tree(span, "retrieval.documents")):
        return documents
    chosen = (note.fields.get("message") for note in span.notes if note.name == "gen_ai.choice")
    return decoded(next(chosen, None)) if recorded is None else recorded


def _own_attribute(span: Span, ending: str) -> str | None:
    """Many frameworks record content under a name of their own, such as `framework.agent_run.input`."""
    return next(
        (v for name, v in span.attributes.items() if name.endswith(ending) and isinstance(v, str)), None
    )


def usage_of(span: Span, **common: Any) -> TokenUsage | None:
    prompt = _tokens(span, "input_tokens", "prompt_tokens", "prompt", "promptTokens", "inputTokens")
    output = _tokens(
        span, "output_tokens", "completion_tokens", "completion", "completionTokens", "outputTokens"
    )
    if prompt is None and output is None:
        return None
    read = _tokens(
        span,
        "cache_read.input_tokens",
        "cache_read_input_tokens",
        "input_tokens.cached",
        "cached_tokens",
        "prompt_details.cache_read",
        "details.cache_read_tokens",
        "cachedInputTokens",
    )
    written = _tokens(
        span,
        "cache_creation.input_tokens",
        "cache_write.input_tokens",
        "cache_creation_input_tokens",
        "cache_write_input_tokens",
        "prompt_details.cache_write",
        "details.cache_write_tokens",
    )
    # The conventions count cached tokens inside the prompt. A smaller prompt shows that this span does not.
    fresh = (prompt or 0) - (read or 0) - (written or 0)
    return TokenUsage(
        model=model_of(span),
        provider=label(span.get("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system"))
        or None,
        input=fresh if fresh >= 0 else prompt or 0,
        output=output or 0,
        cache_read=read,
        cache_write=written,
        cost=amount(
            span.get("gen_ai.usage.cost", "llm.cost.total", "gen_ai.usage.total_cost", "operation.cost")
        ),
        duration_ms=duration_of(span),
        **common,
    )


def duration_of(span: Span) -> float | None:
    return (
        None if span.start is None or span.end is None else amount(round((span.end - span.start) * 1000, 3))
    )


def _tokens(span: Span, *names: str) -> int | None:
    prefixes = ("gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage.")
    return count(span.get(*(prefix + name for prefix in prefixes for name in names)))


def prompt_of(span: Span) -> list[dict[str, Any]]:
    """The messages that a model or an agent was given, as chat messages."""
    noted = [
        {"role": note.name.split(".")[1], **note.fields}
        for note in span.notes
        if note.name.startswith("gen_ai.") and note.name.endswith(".message")
    ]
    names = ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt", "ai.prompt.messages")
    instructions = _recorded(span, "gen_ai.system_instructions")
    system = [{"role": "system", "content": instructions}] if instructions else []
    return system + (_messages(span, "user", *names) or [_chat_message(message, "user") for message in noted])


def reply_of(span: Span) -> list[dict[str, Any]]:
    """What it answered. Of several candidates, only the first is acted on."""
    names = ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion", "ai.response.text")
    choices = [decoded(note.fields.get("message")) for note in span.notes if note.name == "gen_ai.choice"]
    noted = [_chat_message(c if isinstance(c, dict) else {"content": c}, "assistant") for c in choices[:1]]
    return _messages(span, "assistant", *names) or noted


def _messages(span: Span, role: str, *names: str) -> list[dict[str, Any]]:
    for name in names:
        if recorded := _tree(span, name) or _recorded(span, name):
            listed = mapping(recorded).get("messages", recorded)
            if isinstance(listed, str):
                return [{"role": role, "content": listed}]
            listed = [decoded(item) for item in listed] if isinstance(listed, list) else [listed]
            return [_chat_message(message, role) for message in objects(listed)]
    return []


def _recorded(span: Span, name: str) -> Any:
    holders = (span.attributes, *(note.fields for note in span.notes))
    return decoded(next((holder[name] for holder in holders if holder.get(name)), None))


def _chat_message(message: dict[str, Any], role: str) -> dict[str, Any]:
    message = {**message, **_without("message.", message), **mapping(message.get("message"))}
    content = first(message, "parts", "content", "contents")
    if isinstance(blocks := decoded(content), list) and any(
        "type" in b or "text" in b or "toolUse" in b or "toolResult" in b or "message_content" in b
        for b in objects(blocks)
    ):
        content = [mapping(block.get("message_content")) or block for block in objects(blocks)]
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


def _without(prefix: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in fields.items() if name.startswith(prefix)}


def _nested(call: dict[str, Any]) -> dict[str, Any]:
    flat = _without("tool_call.", call)
    return {**call, **flat, **_without("function.", flat)}


def _tree(span: Span, prefix: str) -> Any:
    """Attributes such as `prefix.0.role` as the lists and objects that they were flattened from."""
    root: dict[str, Any] = {}
    for name, value in _without(f"{prefix}.", span.attributes).items():
        *path, leaf = name.split(".", _DEEPEST_NAME)
        node = root
        for part in path:
            if not isinstance(node.get(part), dict):
                node[part] = {}
            node = node[part]
        node.setdefault(leaf, value)
    return _with_lists({name: value for name, value in root.items() if name.isdecimal()})


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(name.isdecimal() for name in node):
        return [_with_lists(node[name]) for name in sorted(node, key=lambda name: (len(name), name))]
    return {name: _with_lists(value) for name, value in node.items()}
