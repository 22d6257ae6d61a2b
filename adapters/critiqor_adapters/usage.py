"""Token usage, as OpenAI, Anthropic, Gemini, Bedrock or LangChain reports it."""

from typing import Any

from critiqor.importer import TokenUsage
from critiqor_adapters.values import amount, count, first, mapping

_PROMPT = ("prompt_tokens", "input_tokens", "inputTokens", "promptTokenCount", "prompt_token_count")
_OUTPUT = (
    *("completion_tokens", "output_tokens", "outputTokens"),
    *("candidatesTokenCount", "candidates_token_count"),
)
_CACHED = (
    *("cached_tokens", "cached_input_tokens", "cache_read"),
    *("cachedContentTokenCount", "cached_content_token_count"),
)


def token_usage(usage: Any, **fields: Any) -> TokenUsage | None:
    usage = mapping(usage)
    prompt, output = count(first(usage, *_PROMPT)), count(first(usage, *_OUTPUT))
    if prompt is None and output is None:
        return None
    # Gemini alone counts reasoning beside the output.
    output = (output or 0) + (count(first(usage, "thoughtsTokenCount", "thoughts_token_count")) or 0)
    details = mapping(first(usage, "prompt_tokens_details", "input_tokens_details", "input_token_details"))
    read = count(first(usage | details, *_CACHED))
    written = count(first(details, "cache_creation", "cache_write_tokens"))
    # OpenAI counts cached tokens inside the prompt, and Anthropic and Bedrock beside it.
    inside = read is not None or written is not None or "prompt_tokens" in usage
    if read is None:
        read = count(first(usage, "cache_read_input_tokens", "cacheReadInputTokens"))
    if written is None:
        written = count(first(usage, "cache_creation_input_tokens", "cacheWriteInputTokens"))
    fresh = max(0, (prompt or 0) - (read or 0) - (written or 0)) if inside else prompt or 0
    if fields.get("cost") is None:
        fields["cost"] = amount(usage.get("cost"))
    return TokenUsage(input=fresh, output=output, cache_read=read, cache_write=written, **fields)
