"""Token usage, however a provider or a framework reports it.

Bedrock and Gemini each add up in a way of their own, which genai-prices' extractors know. Anthropic's is
read here, because loading those takes a fifth of a small import. All others follow OpenAI under one spelling
or another.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from critiqor.events import Count, TokenUsage
from critiqor.reading.numbers import amount, count

if TYPE_CHECKING:
    from genai_prices.types import UsageExtractor

_PROMPT = ("prompt_tokens", "input_tokens", "inputTokens", "promptTokens", "input", "prompt")
_OUTPUT = ("completion_tokens", "output_tokens", "outputTokens", "completionTokens", "output", "completion")
_TOTAL = ("total_tokens", "totalTokens", "total", "tokens")
_REASONING = ("reasoning_tokens", "reasoningTokens")
_READ_WITHIN = (
    *("cached_tokens", "cached_input_tokens", "cachedInputTokens", "cached_prompt_tokens"),
    *("cache_read_tokens", "prompt_cache_hit_tokens"),
)
_WRITTEN_WITHIN = ("cache_write_tokens", "cache_creation_tokens")
_READ_BESIDE = ("cache_read_input_tokens", "cache_read", "cacheRead")
_WRITTEN_BESIDE = ("cache_creation_input_tokens", "cache_write", "cacheWrite")
_ONE_HOUR = ("ephemeral_1h_input_tokens", "cacheWrite1h")
_GEMINI = {
    "prompt_token_count": "promptTokenCount",
    "candidates_token_count": "candidatesTokenCount",
    "cached_content_token_count": "cachedContentTokenCount",
    "thoughts_token_count": "thoughtsTokenCount",
    "tool_use_prompt_token_count": "toolUsePromptTokenCount",
}
_GEMINI_NAMES = frozenset((*_GEMINI, *_GEMINI.values()))
_BEDROCK = ("cacheReadInputTokens", "cacheWriteInputTokens")
_PROMPT_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_OUTPUT_DETAILS = ("completion_tokens_details", "output_tokens_details")
_COUNTS = frozenset(
    (
        *(*_PROMPT, *_OUTPUT, *_TOTAL, *_REASONING, *_READ_WITHIN, *_WRITTEN_WITHIN, *_READ_BESIDE),
        *(*_WRITTEN_BESIDE, *_ONE_HOUR, *_GEMINI_NAMES, *_BEDROCK, "web_search_requests"),
    )
)
_GROUPS = frozenset((*_PROMPT_DETAILS, *_OUTPUT_DETAILS, "cache_creation", "server_tool_use"))
_OTHERS = frozenset(("cost", "speed", "service_tier", "cacheDetails"))
_NAMES = _COUNTS | _GROUPS | _OTHERS
_USUAL_TIERS = ("standard", "default", "auto")
_STRICT_COUNTS = TypeAdapter(dict[str, Count])


def token_usage(usage: Any, *, strict: bool = False, **fields: Any) -> TokenUsage | None:
    """From a total, or from a mapping or an object of counts. None if it counts nothing.

    `fields` are the event's other fields. With `strict`, a count that is no count is a `ValidationError`.
    """
    given = _known({"total_tokens": usage} if isinstance(usage, (int, float, str)) else usage, strict)
    read = _extracted(given) or _as_anthropic(given) or _as_openai(given)
    if read is None:
        return None
    tiers = (given.get("speed"), given.get("service_tier"))
    read["tier"] = next((t[:50] for t in tiers if isinstance(t, str) and t not in _USUAL_TIERS), None)
    read["cost"] = amount(given.get("cost"))
    return TokenUsage(**read | {name: value for name, value in fields.items() if value is not None})


def _known(source: Any, strict: bool, *, nested: bool = False) -> dict[str, Any]:
    """The parts that we have a use for, with each count as a whole number."""
    if not isinstance(source, Mapping):
        source = {} if source is None else {name: getattr(source, name, None) for name in _NAMES}
    known: dict[str, Any] = {}
    for name, value in source.items():
        if value is None or name not in _NAMES or callable(value):
            continue
        if name in _OTHERS:
            known[name] = value
        elif name in _GROUPS and not nested:
            known[name] = _known(value, strict, nested=True)
        elif strict and value:
            known |= _STRICT_COUNTS.validate_python({name: value})
        elif (number := count(value)) is not None:
            known[name] = number
    return known


def _extracted(given: dict[str, Any]) -> dict[str, Any] | None:
    if not _GEMINI_NAMES.isdisjoint(given):
        maker, given = "google", {_GEMINI.get(name, name): value for name, value in given.items()}
    elif not given.keys().isdisjoint(_BEDROCK):
        maker, given = "aws", {"inputTokens": 0, "outputTokens": 0} | given
    else:
        return None
    extractor = _extractor(maker)
    with suppress(ValueError):
        found = vars(extractor.extract({extractor.root: given})[1])
        read, written = found.get("cache_read_tokens"), found.get("cache_write_tokens")
        return {
            "input": max(0, found.get("input_tokens", 0) - (read or 0) - (written or 0)),
            "output": count(found.get("output_tokens")) or 0,
            "cache_read": read,
            "cache_write": written,
            "cache_write_1h": count(found.get("cache_write_1h_tokens")) or None,
        }
    return None


@cache
def _extractor(maker: str) -> "UsageExtractor":
    from genai_prices.data_snapshot import get_snapshot

    extractors = get_snapshot().find_provider(None, maker, None).extractors or ()
    return next(extractor for extractor in extractors if extractor.api_flavor == "default")


def _as_anthropic(given: dict[str, Any]) -> dict[str, Any] | None:
    if "input_tokens" not in given or not ("cache_creation" in given or "server_tool_use" in given):
        return None
    return {
        "input": given["input_tokens"],
        "output": given.get("output_tokens", 0),
        "cache_read": given.get("cache_read_input_tokens"),
        "cache_write": given.get("cache_creation_input_tokens"),
        "cache_write_1h": given.get("cache_creation", {}).get("ephemeral_1h_input_tokens") or None,
        "web_searches": given.get("server_tool_use", {}).get("web_search_requests") or None,
    }


def _as_openai(given: dict[str, Any]) -> dict[str, Any] | None:
    prompt, output, total = _first(given, _PROMPT), _first(given, _OUTPUT), _first(given, _TOTAL)
    if prompt is None and output is None and total is None:
        return None
    details = _first(given, _PROMPT_DETAILS) or {}
    read = _first(details, ("cached_tokens", "cache_read"), _first(given, _READ_WITHIN))
    written = _first(details, ("cache_creation", *_WRITTEN_WITHIN), _first(given, _WRITTEN_WITHIN))
    within = read or written or "prompt_tokens" in given
    read = read or _first(given, _READ_BESIDE, read)
    written = written or _first(given, _WRITTEN_BESIDE, written)
    prompt, output, cached = prompt or 0, output or 0, (read or 0) + (written or 0)
    # xAI counts reasoning beside the output, which only the sums give away.
    reasoning = _first(given | (_first(given, _OUTPUT_DETAILS) or {}), _REASONING, 0)
    if reasoning > output or total == prompt + output + reasoning:
        output += reasoning
    if not (prompt or output or cached):
        prompt = total or 0
    return {
        "input": max(0, prompt - cached) if within else prompt,
        "output": count(output) or 0,
        "cache_read": read,
        "cache_write": written,
        "cache_write_1h": _first(given | details, _ONE_HOUR) or None,
    }


def _first(fields: dict[str, Any], names: tuple[str, ...], otherwise: Any = None) -> Any:
    for name in names:
        if name in fields:
            return fields[name]
    return otherwise
