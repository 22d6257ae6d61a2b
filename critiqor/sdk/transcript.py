"""A run's events held in memory, within a limit, and the evidence that they amount to."""

from collections.abc import Iterable
from typing import Any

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
from critiqor.sdk.evidence import EvaluationEvidence, RuntimeMetrics, ToolCall, ToolOutput
from critiqor.sdk.trace import trace_item
from critiqor.sdk.vocabulary import EvidenceLevel

MOST_EVENTS = 100_000
MOST_CHARACTERS = 200_000_000


class Transcript:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.prompt = ""
        self.response = ""
        self._events: list[Event] = []
        self._results: dict[str, Any] = {}
        self._latest: Event | None = None
        self._characters = 0
        self._full = False
        self._turn_state = ""
        for event in events:
            self.add(event)

    def add(self, event: Event) -> bool:
        """False for an event that only says again what a hook or the caller has just said."""
        if _restates(event, self._latest) or self._restates_turn(event):
            return False
        if type(event) is not StateTransition:
            self._latest = event
        if type(event) is Message and event.parent is None:
            if event.role == "user":
                self.prompt = self.prompt or event.text
            elif event.role == "assistant" and event.final:
                self.response = event.text
        if not self._full:
            self._keep(event)
        return True

    def _restates_turn(self, event: Event) -> bool:
        if event.session:
            return False
        if type(event) is not StateTransition:
            if self._turn_state == "turn_end":
                self._turn_state = ""
        elif event.state in ("turn_start", "turn_end"):
            earlier, self._turn_state = self._turn_state, event.state
            return earlier == event.state
        return False

    def ends_with_error(self, message: str) -> bool:
        return any(message in known for known in errors_in([self._latest] if self._latest else []))

    def note_result(self, call_id: str, value: Any) -> None:
        """An event holds a result as text; the evidence gives the value back."""
        if not (self._full or isinstance(value, str)):
            self._results[call_id] = value

    def _keep(self, event: Event) -> None:
        self._events.append(event)
        if type(event) is ToolOutputEvent or type(event) is Message:
            self._characters += len(event.text)
        if len(self._events) >= MOST_EVENTS or self._characters > MOST_CHARACTERS:
            self._full = True
            reason = (
                "the run is too long to hold in memory; monitor(runs_dir=...) stores and diagnoses all of it"
            )
            self._events.append(StateTransition(state="capture_gap", details={"reason": reason}))

    def events(self) -> list[Event]:
        return list(self._events)

    def evidence(self, latency: float | None) -> EvaluationEvidence:
        events = self.events()
        return EvaluationEvidence(
            prompt=self.prompt,
            response=self.response,
            tool_calls=[
                ToolCall(e.tool, e.args, call_id=e.call_id or None, timestamp=e.time)
                for e in events
                if isinstance(e, ToolCallEvent)
            ],
            tool_outputs=[self._tool_output(e) for e in events if isinstance(e, ToolOutputEvent)],
            trace=[trace_item(event) for event in events],
            metrics=RuntimeMetrics(
                latency=latency,
                token_usage=_totals([event for event in events if isinstance(event, TokenUsage)]),
                retries=sum(isinstance(event, RetryEvent) for event in events),
                errors=errors_in(events),
            ),
            evidence_level=EvidenceLevel.FULLY_INSTRUMENTED,
        )

    def _tool_output(self, event: ToolOutputEvent) -> ToolOutput:
        error = (event.text or "error") if event.status == "error" else None
        output = None if error else self._results.get(event.call_id, event.text)
        return ToolOutput(
            event.tool, output, call_id=event.call_id or None, error=error, timestamp=event.time
        )


def errors_in(events: Iterable[Event]) -> list[str]:
    return [
        event.message if isinstance(event, ErrorEvent) else event.text
        for event in events
        if isinstance(event, ErrorEvent) or (isinstance(event, ToolOutputEvent) and event.status == "error")
    ]


def _restates(event: Event, latest: Event | None) -> bool:
    if type(event) is Message and type(latest) is Message:
        return (event.role, event.text, event.session) == (latest.role, latest.text, latest.session)
    return False


def _totals(calls: list[TokenUsage]) -> dict[str, int]:
    prompt, output = sum(call.prompt_tokens for call in calls), sum(call.output for call in calls)
    return {"input_tokens": prompt, "output_tokens": output, "total_tokens": prompt + output} if calls else {}
