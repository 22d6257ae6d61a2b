"""Counts what a run's evidence holds, and says what it lacks."""

from collections import Counter
from collections.abc import Iterator

from critiqor.analysis.prices import calls_in
from critiqor.diagnosis import Metrics, SessionInfo
from critiqor.events import EVENT_TYPES, Event, Message, Payload, StateTransition, TokenUsage
from critiqor.facts import Step
from critiqor.lazy_regex import regex
from critiqor.wording import counted, excerpt

TOLERATED_SHARE_UNREADABLE = 0.1
# A runtime's time stamp, or a template's opening tag and the line that announces the task.
_PREAMBLE = regex(r"\s*+(?:\[(?:\w{3} )?\d{4}-\d\d-\d\d[^]\n]{0,30}]|<\w{1,40}>\s*+(?:[^\n]{1,80}:\r?\n)?)")


class Census:
    def __init__(self) -> None:
        self.title = ""
        self.directory: str | None = None
        self.unreadable_lines = 0
        self.has_summed_calls = False
        """Then the number of model calls is too low."""
        self._types: dict[str, int] = dict.fromkeys(EVENT_TYPES, 0)  # quicker to add to than a Counter
        self._roles: Counter[str] = Counter()
        self._triggers: set[str | None] = set()
        self._job: str | None = None
        self._model_calls = self._failed = self._masked = self._cut = 0
        self._started: float | None = None
        self._ended: float | None = None
        self._reported_gap: str | None = None

    def count(self, event: Event, step: Step | None) -> None:
        self._types[event.type] += 1
        self._triggers.add(event.trigger)
        self._job = self._job or event.job
        if type(event) is TokenUsage:
            self._model_calls += (calls := calls_in(event))
            self.has_summed_calls |= bool(event.summed and calls)
        elif isinstance(event, Payload):
            self._failed += step is not None and step.failed
            self._masked += event.masked
            self._cut += event.size is not None
            if type(event) is Message:
                self._hear(event)
        elif type(event) is StateTransition:
            if event.state == "tick":
                return
            if event.state == "capture_gap":
                self._reported_gap = excerpt(str(event.details.get("reason", "no reason given")), 200)
        if (time := event.time) is not None:
            if self._started is None or time < self._started:
                self._started = time
            if self._ended is None or time > self._ended:
                self._ended = time

    def _hear(self, message: Message) -> None:
        self._roles[message.role] += 1
        self.directory = self.directory or (message.cwd and excerpt(message.cwd, 500))
        if not self.title and message.role == "user":
            self.title = _title(message.text)

    @property
    def saw_work(self) -> bool:
        """Whether the agent did anything at all in this evidence."""
        kinds = ("tool_call", "tool_output", "token_usage", "error_event", "memory_event")
        return bool(self._roles["assistant"] or any(self._types[kind] for kind in kinds))

    def gaps(self, *, final: bool) -> Iterator[str]:
        """Each reason why this evidence cannot show that the run was healthy."""
        calls, results = self._types["tool_call"], self._types["tool_output"]
        if not self.saw_work:
            yield "The evidence holds nothing that the agent did: no reply, tool call or model call."
        if self._reported_gap:
            yield f"The observer missed events ({self._reported_gap})."
        if self.unreadable_lines > TOLERATED_SHARE_UNREADABLE * sum(self._types.values()):
            yield f"{counted(self.unreadable_lines, 'line')} of the evidence could not be read."
        if final and results * 2 < calls:
            yield f"The evidence holds results for only {results} of {counted(calls, 'tool call')}."
        if calls * 2 < results:
            yield f"The evidence holds calls for only {calls} of {counted(results, 'tool result')}."

    def metrics(self, sessions: list[SessionInfo], omitted_findings: int) -> Metrics:
        return Metrics(
            events=sum(self._types.values()),
            events_by_type={kind: count for kind, count in sorted(self._types.items()) if count},
            unreadable_lines=self.unreadable_lines,
            tool_calls=self._types["tool_call"],
            failed_tool_calls=self._failed,
            model_calls=self._model_calls,
            user_messages=self._roles["user"],
            triggers=sorted(filter(None, self._triggers)),
            job=self._job,
            masked_secrets=self._masked,
            cut_payloads=self._cut,
            omitted_findings=omitted_findings,
            started_at=self._started,
            ended_at=self._ended,
            sessions=sessions,
        )


def _title(request: str) -> str:
    """A short request stays whole, since comparisons know a case by it."""
    whole, preamble = excerpt(request), _PREAMBLE.match(request)
    return excerpt(request[preamble.end() :]) or whole if preamble and whole.endswith("…") else whole
