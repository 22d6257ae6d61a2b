import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    ErrorEvent,
    Event,
    Finding,
    Message,
    Run,
    Severity,
    StateTransition,
    Step,
    Trail,
    Withdrawal,
    counted,
    excerpt,
)
from critiqor_detectors.signs.calls import speaks
from critiqor_detectors.signs.context import is_overflow, told_by
from critiqor_detectors.signs.turns import is_answer

_KINDS = {
    "account": re.compile(r"\b402\b|quota|billing|credit|usage limit"),
    "login": re.compile(r"\b40[13]\b|unauthori|authenticat|api.?key|token (?:has )?expired"),
    "capacity": re.compile(r"\b(?:429|50[0234]|529)\b|rate.?limit|overload|too many requests"),
}
BLANK_TOKENS = 8
_ABORT = re.compile(r"abort|cancel|interrupt")
_FIRST_STEPS = {
    "account": "Check the account's quota and billing. ",
    "login": "Renew the provider's key or login. ",
    "capacity": "The provider is limiting or overloaded, so retry with backoff. ",
}


@dataclass
class ProviderErrors(Detector):
    """Model requests fail or come back empty, or the runtime crashes, and the user gets no answer.

    Why it matters: an unattended agent simply goes quiet, and some runtimes record the turn as a success.

    Example: three turns in a row end in "429 rate limit exceeded".

    Not this: one error followed by a retry or a fallback that works, or a turn that the user aborted.

    Fix: check the account and add a model of another provider to fall back on.
    """

    states = ("turn_end",)

    errors: int = 5
    """How many errors in a row are high while they last, and stay on record after a recovery."""

    _trail: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _error: ErrorEvent | None = field(default=None, init=False)
    _lost_turns: int = field(default=0, init=False)
    _unanswered: bool = field(default=False, init=False)
    _request: Message | None = field(default=None, init=False)
    _has_spoken: bool = field(default=False, init=False)
    _has_worked: bool = field(default=False, init=False)
    _has_answered: bool = field(default=False, init=False)
    _shows_replies: bool = field(default=False, init=False)

    def observe(
        self, event: ErrorEvent | Message | StateTransition | Step, run: Run
    ) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            self._has_worked, self._has_spoken = True, self._has_spoken or speaks(event)
            if self._count:
                yield self._recovered(run)
        elif type(event) is Message:
            yield from self._hear(event, run)
        elif type(event) is ErrorEvent:
            if _is_the_providers(event) or self._is_a_crash(event, run):
                self._error = event
                yield self._failed(event, run)
        elif type(event) is StateTransition:
            yield from self._turn_ended(event, run)

    def _is_a_crash(self, error: ErrorEvent, run: Run) -> bool:
        """An error that follows another is its effect, and a sub-agent's is for its parent to handle."""
        return not (self._has_answered or self._unanswered or run.parent) and _is_a_fault(error)

    def _turn_ended(self, end: StateTransition, run: Run) -> Iterator[Finding | Withdrawal]:
        outcome = end.details.get("outcome")
        if outcome == "ok" and self._came_back_empty(run):
            self._failed(end, run)
        if self._unanswered and outcome == "aborted" and self._count == 1:
            yield self._recovered(run)
        elif self._unanswered:
            yield self._finding("high" if self._is_lasting() else "medium", run)

    def _came_back_empty(self, run: Run) -> bool:
        """For sources that leave an empty reply out: the model wrote next to nothing, or only thought."""
        usage, request = run.usage, self._request
        if usage is None or request is None or usage.seq < request.seq or self._has_worked:
            return False
        return (usage.output <= BLANK_TOKENS or self._shows_replies) and self._owes_an_answer(run)

    def finish(self, run: Run) -> Iterator[Finding]:
        if self._unanswered:
            severity: Severity = "high" if self._error or self._is_lasting() else "medium"
            self._lost_turns += self._lost_turns > 0
            yield self._finding(severity, run, "" if self._lost_turns else " No answer followed.")

    def _hear(self, message: Message, run: Run) -> Iterator[Finding | Withdrawal]:
        if message.role == "user":
            # A runtime that retries may record the same prompt again.
            if self._unanswered and not (self._request and self._request.text == message.text):
                self._lost_turns += 1
                self._unanswered = False
                yield self._finding("high" if self._lost_turns > 1 else "medium", run)
            self._request, self._has_spoken, self._has_worked = message, False, False
            self._has_answered = False
        elif message.role == "assistant" and message.text.strip():
            self._has_spoken = self._shows_replies = True
            self._has_answered = message.final
            if self._count and not _only_relays(message, self._error):
                yield self._recovered(run)
        elif is_answer(message) and self._owes_an_answer(run):
            yield self._failed(message, run)

    def _owes_an_answer(self, run: Run) -> bool:
        asked = self._request is not None and run.profile.is_from_person(self._request)
        return asked and not (self._has_spoken or self._unanswered)

    def _is_lasting(self) -> bool:
        return self._count >= self.errors or self._lost_turns > 0

    def _failed(self, event: Event, run: Run) -> Finding:
        self._trail.add(event)
        self._count += 1
        self._unanswered = True
        return self._finding(
            "high" if self._count >= self.errors else "medium" if self._lost_turns else "low", run
        )

    def _recovered(self, run: Run) -> Finding | Withdrawal:
        report: Finding | Withdrawal = Withdrawal(self._trail[0].id)
        if self._is_lasting():
            report = self._finding(
                "medium" if self._lost_turns > 1 else "low", run, " The model then answered again."
            )
        self._trail, self._count, self._error = Trail(), 0, None
        self._lost_turns, self._unanswered = 0, False
        return report

    def _finding(self, severity: Severity, run: Run, ending: str = "") -> Finding:
        error, first = self._error, self._trail[0]
        reason = told_by(error) if error else "an empty reply"
        model = f" to {excerpt(error.model)}" if error and error.model else ""
        lost = (
            f" The user got no answer to {counted(self._lost_turns, 'request')}." if self._lost_turns else ""
        )
        if error and not _is_the_providers(error):
            return Finding(
                key=first.id,
                mode="other",
                severity=severity,
                summary=f"The agent's runtime stopped with an error ({reason}).{lost}{ending}",
                evidence=self._trail,
                chain=[Cause(first, "The turn broke off before the agent had answered.")],
                fix=f"Remove the cause of the error ({reason}) and send the request again. "
                + run.profile.fix("runtime_crash", ("Catch it where the agent is run, and tell the user.")),
            )
        kind = _kind(error) if error else None
        return Finding(
            key=first.id,
            mode="other",
            severity=severity,
            certainty=1 if error else 0.7,
            summary=f"{counted(self._count, 'model request')}{model} failed ({reason}).{lost}{ending}",
            evidence=self._trail,
            chain=[Cause(first, f"A model request{model} gave no answer.")],
            fix=_FIRST_STEPS.get(kind or "", "")
            + (f"{login} " if kind == "login" and (login := run.profile.fix("provider_login")) else "")
            + run.profile.fix(
                "provider_errors",
                ("Fall back to a model of another provider, and tell the user when none answers."),
            ),
        )


def _kind(error: ErrorEvent) -> str | None:
    text = f"{error.status_code} {error.message[:1000]}".lower()
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(text)), None)


def _is_a_fault(error: ErrorEvent) -> bool:
    """An abort is what the user wanted, and an overflow has a detector of its own."""
    text = error.message[:1000].lower()
    return not (_ABORT.search(text) and "time" not in text) and not is_overflow(error)


def _is_the_providers(error: ErrorEvent) -> bool:
    return (error.origin == "provider" or _kind(error) == "capacity") and _is_a_fault(error)


def _only_relays(reply: Message, error: ErrorEvent | None) -> bool:
    """A runtime may put the error into the conversation in the agent's name."""
    return error is not None and len(error.message) > 12 and error.message[:60] in reply.text[:200]
