"""Token counts, however a provider or a framework spells them."""

from typing import Any

from critiqor.events import TokenUsage
from critiqor.sdk.values import first_of


def token_usage(usage: Any, **fields: Any) -> TokenUsage:
    """From a total, or from a mapping or an object of counts."""
    if isinstance(usage, int | float | str):
        usage = {"total_tokens": usage}
    details = first_of(usage, "input_token_details", "input_tokens_details", "prompt_tokens_details")
    read = first_of(details, "cached_tokens", "cache_read")
    written = first_of(details, "cache_creation", "cache_write_tokens")
    counts = TokenUsage(
        input=first_of(usage, "input_tokens", "prompt_tokens", "input", "prompt") or 0,
        output=first_of(usage, "output_tokens", "completion_tokens", "output", "completion") or 0,
        cache_read=read or first_of(usage, "cache_read_tokens", "cached_prompt_tokens") or None,
        cache_write=written or first_of(usage, "cache_write_tokens", "cache_creation_tokens") or None,
    )
    # Those cache counts are part of the input count. Anthropic's own, below, come on top of it.
    fresh = max(0, counts.input - (counts.cache_read or 0) - (counts.cache_write or 0))
    if not counts.total_tokens:
        fresh = first_of(usage, "total_tokens", "total", "tokens") or 0
    return TokenUsage(
        input=fresh,
        output=counts.output,
        cache_read=counts.cache_read or first_of(usage, "cache_read_input_tokens", "cache_read"),
        cache_write=counts.cache_write or first_of(usage, "cache_creation_input_tokens", "cache_write"),
        **fields,
    )
