"""Evidence as one run's events. Where trace, tool logs and metrics overlap, a fact counts once."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import TypeVar

from critiqor.events import (
    ErrorEvent,
    Event,
    Message,
    RetryEvent,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
)
from critiqor.masking import protect
from critiqor.reading.usage import token_usage
from critiqor.sdk.evidence import EvaluationEvidence, RuntimeMetrics
from critiqor.sdk.trace import events_of
from critiqor.sdk.transcript import errors_in
from critiqor.sdk.values import plain

MOST_FROM_A_COUNT = 1000
TOTALS_SESSION = "totals"

ToolEvent = TypeVar("ToolEvent", ToolCallEvent, ToolOutputEvent)


def assemble(evidence: EvaluationEvidence, recorded: Sequence[Event] | None = None) -> list[Event]:
    """Masked as a stored run's events are, so that both give the same findings.

    `recorded` are the events that the evidence was made from, if we recorded them: they lack nothing that
    its trace, logs and metrics hold.
    """
    if recorded is None:
        body = [event for item in evidence.trace for event in events_of(item)]
    else:
        body = [*map(copy, recorded)]  # the engine numbers them, and the recording may still be storing them
    traced = set(map(id, body))
    conversation = next((event.session for event in body if event.parent is None), "")
    opening = [
        body.pop(0) if body and _is_state(body[0], "turn_start") else StateTransition(state="turn_start")
    ]
    if evidence.prompt and not any(_says(event, "user") for event in body):
        opening.append(Message(role="user", text=evidence.prompt))
    ending = _take_ending(body, evidence.response)
    if recorded is None:
        body += _untraced_steps(evidence, body)
        body += _unseen(evidence.metrics, body)
    events = [*opening, *body, *ending]
    for event in events:
        if id(event) not in traced:
            event.session = event.session or conversation
    return [*map(protect, events)]


def _take_ending(body: list[Event], response: str) -> list[Event]:
    """The reply and the end of the turn, which come after whatever the logs add."""
    ended = StateTransition(state="turn_end", details={"outcome": "ok"})
    ending = [body.pop() if body and _is_state(body[-1], "turn_end") else ended]
    replies = [event.text for event in body if isinstance(event, Message) and _says(event, "assistant")]
    if response.strip() and replies[-1:] != [response]:
        ending.insert(0, Message(role="assistant", text=response))
    elif body and _says(body[-1], "assistant"):
        ending.insert(0, body.pop())
    return ending


def _is_state(event: Event, state: str) -> bool:
    return isinstance(event, StateTransition) and event.state == state


def _says(event: Event, role: str) -> bool:
    return isinstance(event, Message) and event.role == role and event.final and event.parent is None


def _untraced_steps(evidence: EvaluationEvidence, traced: Sequence[Event]) -> list[Event]:
    """The logged calls and outputs that the trace lacks, with each output after its call."""
    calls = _untraced(evidence.tool_calls, ToolCallEvent, "tool_start", traced)
    outputs = _untraced(evidence.tool_outputs, ToolOutputEvent, "tool_end", traced)
    call_ids = {call.call_id for call in calls if call.call_id}
    waiting: defaultdict[tuple[str, str], deque[ToolOutputEvent]] = defaultdict(deque)
    for output in outputs:
        key = ("id", output.call_id) if output.call_id in call_ids else ("tool", output.tool)
        waiting[key].append(output)
    steps: list[Event] = []
    for number, call in enumerate(calls, 1):
        queue = waiting["id", call.call_id] or waiting["tool", call.tool]
        call.call_id = call.call_id or f"logged-{number}"
        steps.append(call)
        if queue:
            steps.append(replace(queue.popleft(), call_id=call.call_id, tool=call.tool))
    return steps + [output for queue in waiting.values() for output in queue]


def _untraced(
    log: Sequence[object], kind: type[ToolEvent], name: str, traced: Sequence[Event]
) -> list[ToolEvent]:
    """A tool's nth logged entry is its nth traced one, and fills in what the trace left out."""
    in_trace: defaultdict[str, deque[ToolEvent]] = defaultdict(deque)
    for event in traced:
        if isinstance(event, kind):
            in_trace[event.tool].append(event)
    missing = []
    for entry in log:
        (logged,) = events_of({**plain(entry), "event": name})
        assert isinstance(logged, kind)
        if not (twins := in_trace[logged.tool] or in_trace[""]):
            missing.append(logged)
            continue
        twin = twins.popleft()
        if isinstance(twin, ToolCallEvent):
            if twin.args is None and logged.args:
                twin.args = logged.args
        elif not twin.text:
            twin.text, twin.status = logged.text, "error" if logged.status == "error" else twin.status
    return missing


def _unseen(metrics: RuntimeMetrics, events: Sequence[Event]) -> Iterator[Event]:
    """What the metrics count beyond the events."""
    retries = metrics.retries - sum(isinstance(event, RetryEvent) for event in events)
    yield from (RetryEvent() for _ in range(min(retries, MOST_FROM_A_COUNT)))
    seen = errors_in(events)
    errors = metrics.errors
    if isinstance(errors, int):
        errors = ["an error of unknown cause"] * min(errors, MOST_FROM_A_COUNT)
    unseen = list((Counter(errors) - Counter(seen)).elements())[: max(0, len(errors) - len(seen))]
    yield from (ErrorEvent(message=message) for message in unseen)
    # A run's total is not one call's prompt, so it stays out of the conversation.
    total = token_usage(metrics.token_usage, strict=True, session=TOTALS_SESSION)
    if total and not any(isinstance(event, TokenUsage) for event in events):
        yield total
