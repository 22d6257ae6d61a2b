"""Finding the text in whatever an agent returns."""

from collections.abc import Mapping
from typing import Any

from critiqor.sdk.values import DEEPEST, as_text, first_of

_TEXT_FIELDS = ("content", "text", "answer", "output", "response", "final_output", "raw", "message")


def response_text(response: Any, _depth: int = 0) -> str:
    """A response with no text in it, such as structured output, is given as JSON."""
    if response is None or isinstance(response, str | bytes) or _depth > DEEPEST:
        return as_text(response)
    if isinstance(response, list | tuple):
        if response and _is_message(response[-1]):
            return response_text(response[-1], _depth + 1)
        blocks = [block for block in response if first_of(block, "type") in ("text", "output_text")]
        return "".join(response_text(block, _depth + 1) for block in blocks) or as_text(response or None)
    fields = [
        found for name in ("output_text", *_TEXT_FIELDS) if (found := first_of(response, name)) is not None
    ]
    for name, position in (("choices", 0), ("messages", -1)):
        if isinstance(items := first_of(response, name), list | tuple) and items:
            fields.append(items[position])
    texts = (response_text(found, _depth + 1) for found in fields)
    if fields:
        return next((text for text in texts if text), "")
    return as_text(response)


def _is_message(item: Any) -> bool:
    """One turn of a conversation, whose speaker is given as a role or as a type."""
    has_speaker = first_of(item, "role") is not None or first_of(item, "type") == "ai"
    return has_speaker and first_of(item, "content") is not None


def prompt_text(prompt: Any) -> str:
    """Frameworks also take a list of messages, or a mapping that holds the request."""
    while isinstance(prompt, list | tuple) and prompt:  # a message may be a (role, text) pair
        prompt = prompt[-1]
    if isinstance(prompt, Mapping):
        request = first_of(prompt, "messages", "input", "prompt", "task", "question", "query")
        if request is not None:
            return prompt_text(request)
    return response_text(prompt)
