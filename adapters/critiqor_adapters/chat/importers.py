"""Importers for files of chat messages: one conversation or many, bare or inside a wrapper."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any

from critiqor.importer import (
    Event,
    Importer,
    Log,
    Message,
    Record,
    StateTransition,
    ToolCallEvent,
    Transcript,
    UnknownRecord,
)
from critiqor_adapters.chat.conversation import Conversation
from critiqor_adapters.chat.documents import Document, documents_in
from critiqor_adapters.chat.group import GroupChat, is_group
from critiqor_adapters.chat.handover import with_answers_handed_over
from critiqor_adapters.chat.messages import content_of, is_message, name_of_actions, unwrapped
from critiqor_adapters.chat.text_protocol import with_written_calls
from critiqor_adapters.values import label, objects


class OpenAIChat(Importer):
    """Chat Completions messages and Responses items, and the dialects that follow them."""

    priority = -30

    def recognizes(self, log: Log) -> bool:
        return bool(_sampled_messages(log))

    def other_files(self, log: Log) -> list[Path]:
        return []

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
        has_blocks = any(block.get("type") in kinds for block in blocks)
        return has_blocks or any("stop_reason" in message for message in messages)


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
    if not is_message(record.value) and (kind := label(record.value.get("type"))):
        raise UnknownRecord(kind)
    raise ValueError("it holds no conversation")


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
    records = chain(opening.records_after(0), _later_records(opening, documents))
    yield from _events(log, reader, records, opening.preamble(), "message")


def _later_records(opening: Document, documents: Iterator[Document]) -> Iterator[Record]:
    for earlier, document in pairwise(chain([opening], documents)):
        is_cumulative = document.holds_history or document.messages == earlier.messages
        yield from document.records_after(len(earlier.messages) if is_cumulative else 0)


def _events(
    log: Log,
    reader: GroupChat | Conversation,
    records: Iterable[Record],
    preamble: Iterable[Event] = (),
    unit: str = "",
) -> Iterator[Event]:
    signs: list[str] = []

    def convert(record: Record) -> Iterator[Event]:
        if not signs and (name := name_of_actions(unwrapped(record.value))):
            signs.append(name)
        return reader.events(record.value, source_ref=record.ref)

    events: Iterable[Event] = chain(preamble, log.convert(convert, records, unit))
    if isinstance(reader, Conversation):
        events = with_written_calls(events)
        events = events if log.growing else _with_preambles_marked(events)
    return with_answers_handed_over(_with_blindness_said(events, signs))


def _with_blindness_said(events: Iterable[Event], signs: list[str]) -> Iterator[Event]:
    """Or a log whose calls are in an unknown shape would pass for a chat in which nothing went wrong."""
    has_calls = False
    for event in events:
        has_calls |= isinstance(event, ToolCallEvent)
        yield event
    if signs and not has_calls:
        reason = f"the log keeps its calls under `{signs[0]}`, in a shape that Critiqor cannot read"
        yield StateTransition(state="capture_gap", details={"reason": reason})


def _with_preambles_marked(events: Iterable[Event]) -> Iterator[Event]:
    """The Responses API gives a reply's text and its calls as separate items. Such text is no answer."""
    held = None
    for event in events:
        if held and held.text:
            held.final &= not isinstance(event, ToolCallEvent)
            yield held
        held = event if isinstance(event, Message) and event.role == "assistant" else None
        if not held:
            yield event
    if held:
        yield held
