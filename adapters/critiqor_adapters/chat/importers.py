"""Importers for files of chat messages: one conversation or many, bare or inside a wrapper.

Only the conversation is read. Rewards, labels and reference answers beside it never become events.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from critiqor.importer import ContextEvent, Event, Importer, Log, Message, Record, Transcript
from critiqor_adapters.chat.group import GroupChat, is_group
from critiqor_adapters.chat.messages import Conversation, content_of, is_message, unwrapped, usage_of
from critiqor_adapters.values import decoded, first, label, mapping, objects, text_of

_MESSAGE_LISTS = (
    *("messages", "traj", "trajectory", "history", "chat_history", "conversation", "conversations"),
    *("transcript", "contents", "input", "items", "steps", "turns", "data"),
)
_WRAPPERS = ("request", "body", "kwargs", "values", "state", "data")
_COLLECTIONS = ("simulations", "results", "runs", "samples", "conversations", "trajectories", "data")


class OpenAIChat(Importer):
    """Chat Completions messages and Responses items, and the dialects that follow them."""

    priority = -30

    def recognizes(self, log: Log) -> bool:
        return bool(_sampled_messages(log))

    def read(self, log: Log) -> Iterator[Transcript]:
        records = log.records()
        for record in records:
            if documents := list(_documents(record.value)):
                for document in documents:
                    yield Transcript(_document_events(log, document))
            elif is_message(record.value):
                reader = GroupChat() if is_group(log.sample) else Conversation()
                yield Transcript(_events(log, reader, chain([record], records)))
            else:
                log.unreadable += 1


class AnthropicMessages(OpenAIChat):
    """Messages whose tool calls and results are content blocks."""

    priority = -20

    def recognizes(self, log: Log) -> bool:
        messages = [unwrapped(message) for message in _sampled_messages(log)]
        blocks = (block for message in messages for block in objects(content_of(message)))
        kinds = ("tool_use", "tool_result", "thinking", "server_tool_use")
        return any(block.get("type") in kinds for block in blocks) or any(
            "stop_reason" in m for m in messages
        )


class MultiAgentChat(OpenAIChat):
    """Group chats of named agents, as AutoGen and Magentic-One log them."""

    priority = -10

    def recognizes(self, log: Log) -> bool:
        return is_group(_sampled_messages(log))


def _sampled_messages(log: Log) -> list[dict[str, Any]]:
    for value in log.sample:
        for document in _documents(value):
            return objects(_messages_in(document))
    messages = [value for value in log.sample if is_message(value)]
    return messages if 2 * len(messages) >= len(log.sample) else []


def _documents(value: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The objects in a record that each hold one conversation."""
    if _messages_in(value):
        yield value
    elif not is_message(value):
        for inner in (mapping(value.get(name)) for name in _WRAPPERS):
            if _messages_in(inner):
                yield {**value, **inner}
                return
        for name in _COLLECTIONS:
            yield from filter(_messages_in, objects(value.get(name)))


def _messages_in(document: dict[str, Any]) -> list[Any]:
    for name in _MESSAGE_LISTS:
        messages = decoded(document.get(name))
        if isinstance(messages, list) and any(map(is_message, messages[:10])):
            return messages
    return []


def _document_events(log: Log, document: dict[str, Any]) -> Iterator[Event]:
    messages = _messages_in(document)
    request = first(document, "question", "task", "instruction", "query")
    reader: GroupChat | Conversation = Conversation()
    if is_group(objects(messages)):
        reader = GroupChat(request if isinstance(request, str) else "")
    if system := first(document, "system", "instructions"):
        yield Message(role="system", text=text_of(system))
    tools = [
        label(mapping(tool.get("function", tool)).get("name")) for tool in objects(document.get("tools"))
    ]
    if any(tools):
        yield ContextEvent(action="prompt", tools=[tool for tool in tools if tool])
    model = {"model": document.get("model")}
    records = [Record({**model, **m} if isinstance(m, dict) else {}, ref) for ref, m in enumerate(messages)]
    response = mapping(document.get("response")) or document
    response = mapping(response.get("body")) or response
    if "choices" in response or objects(response.get("output")) or is_message(response):
        records.append(Record({**model, **response}, len(messages)))
    elif not any(usage_of(unwrapped(m)) for m in objects(messages)) and (total := usage_of(document)):
        yield total
    yield from _events(log, reader, records)


def _events(log: Log, reader: GroupChat | Conversation, records: Iterable[Record]) -> Iterator[Event]:
    return log.convert(lambda record: reader.events(record.value, source_ref=record.ref), records)
