"""What a span means, under the GenAI conventions (old and new), OpenInference, OpenLLMetry or the AI SDK."""

from typing import Any, Literal

from critiqor.importer import TokenUsage
from critiqor_adapters.chat.messages import role_of, unwrapped
from critiqor_adapters.otel.spans import Span
from critiqor_adapters.values import amount, count, decoded, first, label, mapping

Kind = Literal["model", "tool", "agent", "other"]

_EMBEDDINGS = ("embedding", "embeddings")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(
        ("llm", "chat", "text_completion", "generate_content", "completion", "generation"), "model"
    ),
    **dict.fromkeys(("tool", "execute_tool", "retriever", "retrieval"), "tool"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
    **dict.fromkeys(("chain", "workflow", "invoke_workflow", "task", "create_agent"), "other"),
    **dict.fromkeys((*_EMBEDDINGS, "reranker", "guardrail", "evaluator", "prompt"), "other"),
}
_KIND_NAMES = ("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "llm.request.type")
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "tool_name")
_MODEL_NAMES = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "ai.model.id", "llm.model")
_FAMILIES = ("gen_ai.", "openinference.", "llm.", "traceloop.", "ai.", "tool.")
_INPUTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "gen_ai.tool.input"),
    *("tool.arguments", "tool_arguments", "input.value", "tool.input"),
    *("ai.toolCall.args", "ai.toolCall.input"),
    *("traceloop.entity.input", "gcp.vertex.agent.tool_call_args"),
)
_OUTPUTS = (
    *("gen_ai.tool.call.result", "gen_ai.tool.result", "gen_ai.tool.output"),
    *("tool.result", "tool_response", "output.value", "tool.output"),
    *("ai.toolCall.result", "ai.toolCall.output"),
    *("traceloop.entity.output", "gcp.vertex.agent.tool_response"),
)
_PROMPT_TOKENS = ("input_tokens", "prompt_tokens", "prompt", "promptTokens", "inputTokens")
_OUTPUT_TOKENS = ("output_tokens", "completion_tokens", "completion", "completionTokens", "outputTokens")
_CACHE_READS = (
    *("cache_read.input_tokens", "cache_read_input_tokens", "input_tokens.cached", "cached_tokens"),
    *("prompt_details.cache_read", "details.cache_read_tokens", "cachedInputTokens"),
)
_CACHE_WRITES = (
    *("cache_creation.input_tokens", "cache_write.input_tokens", "cache_creation_input_tokens"),
    *("cache_write_input_tokens", "prompt_details.cache_write", "details.cache_write_tokens"),
)


def is_about_agents(span: Span) -> bool:
    if span.get("gen_ai.operation.name") == "create_agent" and not span.error:  # no agent is at work yet
        return False
    return kind_of(span) != "other" or any(name.startswith(_FAMILIES) for name in span.attributes)


def kind_of(span: Span) -> Kind:
    if span.name == "execute_tool (merged)":  # Google ADK's summary of calls that have their own spans
        return "other"
    for name in _KIND_NAMES:
        if kind := _KINDS.get(label(span.attributes.get(name)).lower()):
            return kind
    if span.get(*_TOOL_NAMES) or span.name.startswith("execute_tool"):
        return "tool"
    if span.name.startswith("invoke_agent"):
        return "agent"
    return "model" if model_of(span) or _tokens(span, "input_tokens", "prompt_tokens", "prompt") else "other"


def is_embedding(span: Span) -> bool:
    return any(label(span.attributes.get(name)).lower() in _EMBEDDINGS for name in _KIND_NAMES)


def conversation_of(span: Span) -> str:
    return label(span.get("gen_ai.conversation.id", "session.id"))


def agent_of(span: Span) -> str:
    named = label(span.get("gen_ai.agent.name", "agent.name", "agent_name"))
    return named or (span.name.removeprefix("invoke_agent").strip() if kind_of(span) == "agent" else "")


def model_of(span: Span) -> str | None:
    return label(span.get(*_MODEL_NAMES, "embedding.model_name")) or None


def tool_of(span: Span) -> str:
    named = label(span.get(*_TOOL_NAMES, "traceloop.entity.name"))
    return named or span.name.removeprefix("execute_tool").strip() or "unknown tool"


def call_id_of(span: Span) -> str:
    return label(span.get("gen_ai.tool.call.id", "tool_call.id", "tool.id", "tool.call_id", "ai.toolCall.id"))


def input_of(span: Span) -> Any:
    """A tool's arguments, or the request to an agent."""
    if _is_withheld(span):
        return None
    recorded = span.get(*_INPUTS)
    if recorded is None:
        recorded = _noted(span, "gen_ai.tool.message", "content")
    value = decoded(_own_attribute(span, ".input") if recorded is None else recorded)
    if not isinstance(value, dict) or "kwargs" not in value:
        return value
    # An instrumentor that wraps a function, or LangChain's callback, records the call as Python made it.
    if "input_str" in value or "inputs" in value:
        return decoded(first(value, "inputs", "input_str"))
    return value if value.get("args") else value["kwargs"]


def output_of(span: Span) -> Any:
    if _is_withheld(span):
        return None
    recorded = span.get(*_OUTPUTS)
    if recorded is None:
        recorded = _own_attribute(span, ".output")
    if recorded is None:
        return span.unflattened("retrieval.documents") or decoded(_noted(span, "gen_ai.choice", "message"))
    return recorded


def tool_message_of(span: Span) -> dict[str, Any]:
    """A tool's result as a chat message. LangChain's and Google ADK's come wrapped with the call's id."""
    output = output_of(span)
    fields = mapping(decoded(output))
    if fields.keys() == {"output", "kwargs"}:
        output = fields["output"]
        fields = mapping(output)
    if fields.keys() == {"id", "name", "response"}:
        return {"content": fields["response"]}
    message = unwrapped(fields)
    return message if role_of(message) == "tool" and "content" in message else {"content": output}


def _is_withheld(span: Span) -> bool:
    """Google ADK writes empty objects when it is told to record no content."""
    names = ("gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response")
    return all(span.get(name) == "{}" for name in names) and span.get("output.value") is None


def _noted(span: Span, name: str, field: str) -> Any:
    return next((note.fields.get(field) for note in span.notes if note.name == name), None)


def _own_attribute(span: Span, ending: str) -> str | None:
    """Many frameworks record content under a name of their own, such as `framework.agent_run.input`."""
    return next(
        (v for name, v in span.attributes.items() if name.endswith(ending) and isinstance(v, str)), None
    )


def counts_tokens(span: Span) -> bool:
    return _tokens(span, *_PROMPT_TOKENS, *_OUTPUT_TOKENS) is not None


def usage_of(span: Span, **common: Any) -> TokenUsage | None:
    prompt, output = _tokens(span, *_PROMPT_TOKENS), _tokens(span, *_OUTPUT_TOKENS)
    if prompt is None and output is None:
        return None
    read, written = _tokens(span, *_CACHE_READS), _tokens(span, *_CACHE_WRITES)
    # The conventions count cached tokens inside the prompt. A smaller prompt shows that this span does not.
    fresh = (prompt or 0) - (read or 0) - (written or 0)
    provider = label(span.get("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system"))
    return TokenUsage(
        model=model_of(span),
        provider=provider or None,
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
    if span.start is None or span.end is None:
        return None
    return amount(round((span.end - span.start) * 1000, 3))


def _tokens(span: Span, *names: str) -> int | None:
    prefixes = ("gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage.")
    return count(span.get(*(prefix + name for prefix in prefixes for name in names)))
