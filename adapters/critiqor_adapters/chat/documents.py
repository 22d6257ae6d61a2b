"""An object that holds a conversation: a data set's row, a saved state, or a request with its response.

Only the conversation is read. Rewards, labels and reference answers beside it never become events.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from critiqor.importer import ContextEvent, Event, Message, Record
from critiqor_adapters.chat.messages import is_from_model, is_message, unwrapped, usage_of
from critiqor_adapters.content import text_of
from critiqor_adapters.values import decoded, first, label, mapping, objects

_MESSAGE_LISTS = (
    *("messages", "traj", "trajectory", "history", "chat_history", "conversation", "conversations"),
    *("transcript", "contents", "input", "items", "steps", "turns", "data"),
)
_WRAPPERS = ("request", "body", "kwargs", "values", "state", "data")
_COLLECTIONS = ("simulations", "results", "runs", "samples", "conversations", "trajectories", "data")


@dataclass
class Document:
    fields: dict[str, Any]
    messages: list[Any]

    @property
    def request(self) -> str:
        task = first(self.fields, "question", "task", "instruction", "query")
        return task if isinstance(task, str) else ""

    @cached_property
    def response(self) -> dict[str, Any] | None:
        """The API's answer to these messages, if it was logged with them."""
        logged = mapping(self.fields.get("response"))
        response = mapping(logged.get("body")) or logged or self.fields
        is_answer = (
            "choices" in response or bool(logged.get("candidates")) or response.get("object") == "response"
        )
        is_answer = is_answer or any(map(is_message, objects(response.get("output"))))
        return response if is_answer or (logged and (is_message(response) or response.get("error"))) else None

    @property
    def holds_history(self) -> bool:
        """A request to the Responses API can name the response before it, and hold only what is new."""
        return not self.fields.get("previous_response_id")

    def continues(self, earlier: Self) -> bool:
        if not (self.response and earlier.response):
            return False
        if not self.holds_history:
            # A request that failed is sent again with the same predecessor.
            predecessors = (earlier.response.get("id"), earlier.fields.get("previous_response_id"))
            return self.fields["previous_response_id"] in predecessors
        known = len(earlier.messages)
        repeats = len(self.messages) >= known and all(map(_is_same, self.messages, earlier.messages))
        return repeats and (len(self.messages) > known or bool(earlier.response.get("error")))

    def preamble(self) -> Iterator[Event]:
        if system := first(self.fields, "system", "instructions"):
            yield Message(role="system", text=text_of(system))
        offered = (
            mapping(tool.get("function", tool)).get("name") for tool in objects(self.fields.get("tools"))
        )
        if tools := list(filter(None, map(label, offered))):
            yield ContextEvent(action="prompt", tools=tools)
        is_itemised = self.response or any(usage_of(unwrapped(message)) for message in objects(self.messages))
        if not is_itemised and (total := usage_of(self.fields)):
            yield total

    def records_after(self, known: int) -> Iterator[Record]:
        """Leaves out the first `known` messages, and the reply to them, which came as a response."""
        while 0 < known < len(self.messages) and is_from_model(mapping(self.messages[known])):
            known += 1
        model = {"model": self.fields.get("model")}
        for index, message in enumerate(self.messages[known:], known):
            yield Record(model | mapping(message), index)
        if self.response:
            yield Record(model | self.response, len(self.messages))


def documents_in(value: dict[str, Any]) -> Iterator[Document]:
    if messages := _messages_in(value) or _plain_input(value):
        yield Document(value, messages)
    elif not is_message(value):
        for inner in (mapping(value.get(name)) for name in _WRAPPERS):
            if messages := _messages_in(inner) or _plain_input(value | inner):
                yield Document(value | inner, messages)
                return
        for row in (row for name in _COLLECTIONS for row in objects(value.get(name))):
            if messages := _messages_in(row):
                yield Document(row, messages)


def _messages_in(fields: dict[str, Any]) -> list[Any]:
    for name in _MESSAGE_LISTS:
        messages = decoded(fields.get(name))
        if isinstance(messages, list) and any(map(is_message, messages[:10])):
            return messages
    return []


def _plain_input(fields: dict[str, Any]) -> list[Any]:
    """The Responses API takes a string for a request of one message."""
    if isinstance(fields.get("input"), str) and Document(fields, []).response:
        return [{"role": "user", "content": fields["input"]}]
    return []


def _is_same(message: Any, earlier: Any) -> bool:
    return bool(message == earlier or _without_cache_marks(message) == _without_cache_marks(earlier))


def _without_cache_marks(message: Any) -> Any:
    """Anthropic's clients move the mark to the latest message, whose text then has to be a block."""
    content = mapping(message).get("content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else objects(content)
    unmarked = [{name: value for name, value in block.items() if name != "cache_control"} for block in blocks]
    return mapping(message) | {"content": unmarked}
