"""Importers for files of chat messages: one conversation or many, bare or inside a wrapper."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from critiqor.importer import Event, Importer, Log, Record, Transcript
from critiqor_adapters.chat.documents import Document, documents_in
from critiqor_adapters.chat.group import GroupChat, is_group
from critiqor_adapters.chat.messages import Conversation, content_of, is_message, unwrapped
from critiqor_adapters.values import objects


class OpenAIChat(Importer):
    """Chat Completions messages and Responses items, and the dialects that follow them."""

    priority = -30

    def recognizes(self, log: Log) -> bool:
        return bool(_sampled_messages(log))

    def read(self, log: Log) -> Iterator[Transcript]:
        if not any(next(documents_in(value), None) for value in log.sample):
            reader = GroupChat() if is_group(log.sample) else Conversation()
            yield Transcript(_events(log, reader, log.records()))
            return
        for _, thread in groupby(_threaded(log.convert(_documents)), key=itemgetter(0)):
            yield Transcript(_thread_events(log, (document for _, document in thread)))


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
        for document in documents_in(value):
            return objects([*document.messages, document.response])
    messages = [value for value in log.sample if is_message(value)]
    # Reasoning items, errors and a logger's own entries can outnumber the messages.
    return messages if 4 * len(messages) >= len(log.sample) else []


def _documents(record: Record) -> list[Document]:
    if documents := list(documents_in(record.value)):
        return documents
    raise ValueError("no conversation")


def _threaded(documents: Iterable[Document]) -> Iterator[tuple[int, Document]]:
    """Numbers the conversations. In a log of API calls, each request adds to the one before."""
    number, previous = 0, None
    for document in documents:
        number += not (previous and document.continues(previous))
        previous = document
        yield number, document


def _thread_events(log: Log, documents: Iterator[Document]) -> Iterator[Event]:
    opening = next(documents)
    reader = GroupChat(opening.request) if is_group(objects(opening.messages)) else Conversation()
    yield from opening.preamble()
    known = 0
    for document in chain([opening], documents):
        yield from _events(log, reader, document.records_after(known))
        known = len(document.messages)


def _events(log: Log, reader: GroupChat | Conversation, records: Iterable[Record]) -> Iterator[Event]:
    return log.convert(lambda record: reader.events(record.value, source_ref=record.ref), records)
