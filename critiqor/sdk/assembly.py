"""Evidence as one run's events. Where trace, tool logs and metrics overlap, a fact counts once."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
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
from critiqor.sdk.evidence import EvaluationEvidence, RuntimeMetrics
from critiqor.sdk.trace import events_of, token_usage
from critiqor.sdk.transcript import errors_in
from critiqor.sdk.values import plain

MOST_FROM_A_COUNT = 1000
TOTALS_SESSION = "totals"

ToolEvent = TypeVar("ToolEvent", ToolCallEvent, ToolOutputEvent)


def assemble(evidence: EvaluationEvidence) -> list[Event]:
    """Masked as a stored run's events are, so that both give the same findings."""
    events = [event for item in evidence.trace for event in events_of(item)]
    ending = [events.pop()] if events and _is_state(events[-1], "turn_end") else []
    if events and _says(events[-1], "assistant"):
        ending.insert(0, events.pop())
    events += _untraced_steps(evidence, events)
    events += _unseen(evidence.metrics, events)
    if evidence.prompt and not any(_says(event, "user") for event in events):
        opened = bool(events) and _is_state(events[0], "turn_start")
        events.insert(int(opened), Message(role="user", text=evidence.prompt))
    if not (events and _is_state(events[0], "turn_start")):
        events.insert(0, StateTransition(state="turn_start"))
    if not (ending and _is_state(ending[-1], "turn_end")):
        ending.append(StateTransition(state="turn_end", details={"outcome": "ok"}))
    replies = (
        e.text for e in reversed([*events, *ending]) if isinstance(e, Message) and _says(e, "assistant")
    )
    if evidence.response and next(replies, None) != evidence.response:
        ending.insert(-1, Message(role="assistant", text=evidence.response))
    return [protect(event) for event in (*events, *ending)]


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
        waiting[("id", output.call_id) if output.call_id in call_ids else ("tool", output.tool)].append(
            output
        )
    steps: list[Event] = []
    for number, call in enumerate(calls, 1):
        queue = waiting["id", call.call_id] or waiting["tool", call.tool]
        call.call_id = call.call_id or f"logged-{number}"
        steps.append(call)
        if queue:
            steps.append(queue.popleft().model_copy(update={"call_id": call.call_id, "tool": call.tool}))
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
    if metrics.token_usage and not any(isinstance(event, TokenUsage) for event in events):
        # A run's total is not one call's prompt, so it stays out of the conversation.
        yield token_usage(metrics.token_usage, session=TOTALS_SESSION)
