"""What a message or a result holds: a string, a block, a list of blocks, or plain data."""

import json
from typing import Any

from critiqor_adapters.values import first, label, mapping, objects

_TEXTS = frozenset({"text", "input_text", "output_text", "refusal"})
_REASONING = frozenset({"thinking", "redacted_thinking", "reasoning", "reasoning_content"})
_ATTACHMENTS = frozenset(
    {
        *("image", "image_url", "input_image", "computer_screenshot", "audio", "input_audio"),
        *("document", "file", "input_file", "blob", "uri"),
    }
)
# A directory listing has entries of type `file` too, but they carry no data.
_CARRIERS = frozenset(
    {
        *("source", "data", "image", "image_url", "input_audio"),
        *("file", "file_id", "file_data", "mime_type", "modality"),
    }
)
_KEYS_OF_UNTYPED_TEXT = frozenset({"text", "thought", "thoughtSignature", "thought_signature"})


def text_of(content: Any) -> str:
    """Without reasoning and attachments. Data that is no block is given as JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(part, str) or _is_block(part) for part in content):
        return "\n".join(text for part in content if (text := text_of(part))) if content else "[]"
    if _is_block(content):
        is_private = label(content.get("type")) in _REASONING or content.get("thought") is True
        if is_private or _is_attachment(content):
            return ""
        return text_of(first(content, "text", "refusal", "content", "value"))
    if isinstance(content, list):
        content = [part for part in content if label(mapping(part).get("type")) not in _REASONING]
    return json.dumps(content, ensure_ascii=False, default=repr)


def without_reasoning(text: str) -> str:
    """Some models write their reasoning ahead of the reply, between tags."""
    for tag in ("think", "thinking"):
        if text.lstrip().startswith(f"<{tag}>"):
            return text.partition(f"</{tag}>")[2].lstrip()
    return text


def attachments_in(content: Any) -> int:
    return sum(map(_is_attachment, objects(content if isinstance(content, list) else [content])))


def _is_block(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    if kind := label(part.get("type")):
        return kind in _TEXTS or kind in _REASONING or _is_attachment(part)
    return "text" in part and part.keys() <= _KEYS_OF_UNTYPED_TEXT


def _is_attachment(part: dict[str, Any]) -> bool:
    return label(part.get("type")) in _ATTACHMENTS and not _CARRIERS.isdisjoint(part)
