"""Values as logs write them: times, counts, arguments, message content and token usage."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from critiqor.importer import TokenUsage

_ATTACHMENTS = frozenset(
    [
        "image",
        "image_url",
        "input_image",
        "audio",
        "input_audio",
        "document",
        "file",
        "input_file",
        "blob",
        "uri",
    ]
)
_REASONING = frozenset({"thinking", "redacted_thinking", "reasoning", "reasoning_content"})
_SLASHED_DATE = re.compile(r"(\d{4})/(\d\d)/(\d\d)")


def first(fields: Mapping[str, Any], *names: str) -> Any:
    """The value under the first of these names that has one."""
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def label(value: Any) -> str:
    """An id or a name, which some logs write as a number."""
    return str(value)[:500] if isinstance(value, str | int) else ""


def keyword(value: Any) -> str:
    return label(value).strip().lower()


def amount(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and 0 <= number <= 2**53 else None


def count(value: Any) -> int | None:
    return None if (number := amount(value)) is None else int(number)


def integer(value: Any) -> int | None:
    """Also from `1.0` or `"1"`, as a spreadsheet or another language writes it."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return int(number) if number.is_integer() and abs(number) < 2**53 and type(value) is not bool else None


def seconds(value: Any) -> float | None:
    """Unix time, from a date or from a number of seconds, milliseconds, microseconds or nanoseconds."""
    if value is None:
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return _date(value) if isinstance(value, str) else None
    for scale in (1, 1e3, 1e6, 1e9):
        if 0 < number < 1e11 * scale:
            return number / scale
    return None


def _date(text: str) -> float | None:
    text = _SLASHED_DATE.sub(r"\1-\2-\3", text.strip()[:64]).upper().removesuffix(" UTC")
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text)
            return amount((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
        except (ValueError, OverflowError):
            continue
    return None


def decoded(value: Any) -> Any:
    """What a string of JSON holds. Anything else is left as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value, strict=False)
        except (ValueError, RecursionError):
            pass
    return value


def text_of(content: Any) -> str:
    """The text of a string, a block or a list of blocks, without reasoning. Other data is given as JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(part, str) or _is_block(part) for part in content):
        return "\n".join(text for part in content if (text := text_of(part))) if content else "[]"
    if _is_block(content):
        if content.get("type") in _REASONING or content.get("thought") is True or _is_attachment(content):
            return ""
        return text_of(first(content, "text", "refusal", "content"))
    if isinstance(content, list):
        content = [part for part in content if label(mapping(part).get("type")) not in _REASONING]
    return json.dumps(content, ensure_ascii=False, default=repr)


def attachments_in(content: Any) -> int:
    return sum(_is_attachment(part) for part in objects(content))


def _is_block(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    kind = label(part.get("type"))
    if not kind:
        return "text" in part and part.keys() <= {"text", "thought", "thoughtSignature"}
    return (
        kind in _REASONING or kind in ("text", "input_text", "output_text", "refusal") or _is_attachment(part)
    )


def _is_attachment(part: dict[str, Any]) -> bool:
    # A directory listing has entries of type `file` too, but they carry no data.
    carriers = ("source", "data", "image_url", "input_audio", "file", "file_id", "file_data", "mime_type")
    return label(part.get("type")) in _ATTACHMENTS and any(name in part for name in carriers)


def token_usage(usage: Any, **fields: Any) -> TokenUsage | None:
    """From OpenAI's, Anthropic's, Gemini's, Bedrock's or LangChain's usage object."""
    usage = mapping(usage)
    prompt = count(first(usage, "prompt_tokens", "input_tokens", "inputTokens", "promptTokenCount"))
    output = count(first(usage, "completion_tokens", "output_tokens", "outputTokens", "candidatesTokenCount"))
    if prompt is None and output is None:
        return None
    details = mapping(first(usage, "prompt_tokens_details", "input_tokens_details", "input_token_details"))
    read = count(first({**usage, **details}, "cached_tokens", "cache_read", "cachedContentTokenCount"))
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
    return TokenUsage(input=fresh, output=output or 0, cache_read=read, cache_write=written, **fields)
