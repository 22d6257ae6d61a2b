from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    ErrorEvent,
    Event,
    Finding,
    Message,
    Mishap,
    Run,
    Series,
    Severity,
    StateTransition,
    Step,
    Withdrawal,
    counted,
    excerpt,
)

BLANK_TOKENS = 8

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

    _failures: Series[Event] = field(default_factory=Series, init=False)
    _error: ErrorEvent | None = field(default=None, init=False)
    _lost_turns: int = field(default=0, init=False)
    _unanswered: bool = field(default=False, init=False)
    _prompt: str | None = field(default=None, init=False)
    _spoke_at: int = field(default=0, init=False)

    def observe(
        self, event: ErrorEvent | Message | StateTransition | Step, run: Run
    ) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            if self._failures:
                yield self._recovered(run)
        elif type(event) is Message:
            yield from self._hear(event, run)
        elif type(event) is ErrorEvent:
            # An error that follows another is its effect, and a sub-agent's is for its parent to handle.
            is_crash = not ((run.turn.reply and run.turn.said.text.strip()) or self._unanswered or run.parent)
            if (is_crash or _is_the_providers(event)) and Mishap(event).kind not in ("abort", "overflow"):
                self._error = event
                yield self._failed(event, run)
        elif type(event) is StateTransition:
            yield from self._turn_ended(event, run)

    def finish(self, run: Run) -> Iterator[Finding]:
        if self._unanswered:
            severity: Severity = "high" if self._error or self._is_lasting() else "medium"
            self._lost_turns += self._lost_turns > 0
            yield self._finding(severity, run, "" if self._lost_turns else " No answer followed.")

    def _hear(self, message: Message, run: Run) -> Iterator[Finding | Withdrawal]:
        if message.role == "user":
            # A runtime that retries may record the same prompt again.
            if self._unanswered and self._prompt != message.text:
                self._lost_turns += 1
                self._unanswered = False
                yield self._finding("high" if self._lost_turns > 1 else "medium", run)
            self._prompt = message.text
        elif message.role == "assistant" and message.text.strip():
            self._spoke_at = message.seq
            if self._failures and not _only_relays(message, self._error):
                yield self._recovered(run)
        elif message is run.turn.reply and self._owes_an_answer(run):
            yield self._failed(message, run)

    def _turn_ended(self, end: StateTransition, run: Run) -> Iterator[Finding | Withdrawal]:
        outcome, usage = end.details.get("outcome"), run.usage
        # Some sources leave an empty reply out: the model wrote next to nothing, or only thought.
        is_blank = (
            usage
            and run.request
            and usage.seq > run.request.seq
            and (usage.output <= BLANK_TOKENS or self._spoke_at)
        )
        if outcome == "ok" and is_blank and not run.turn.steps and self._owes_an_answer(run):
            self._failed(end, run)
        if self._unanswered and outcome == "aborted" and self._failures.count == 1:
            yield self._recovered(run)
        elif self._unanswered:
            yield self._finding("high" if self._is_lasting() else "medium", run)

    def _owes_an_answer(self, run: Run) -> bool:
        if self._unanswered or not run.request or self._spoke_at > run.request.seq:
            return False
        return run.profile.is_from_person(run.request) and all("send" not in s.kinds for s in run.turn.steps)

    def _is_lasting(self) -> bool:
        return self._failures.count >= self.errors or self._lost_turns > 0

    def _failed(self, event: Event, run: Run) -> Finding:
        self._failures.add(event)
        self._unanswered = True
        is_high = self._failures.count >= self.errors
        return self._finding("high" if is_high else "medium" if self._lost_turns else "low", run)

    def _recovered(self, run: Run) -> Finding | Withdrawal:
        found = self._finding(
            "medium" if self._lost_turns > 1 else "low", run, " The model then answered again."
        )
        report = found if self._is_lasting() else Withdrawal(found.key)
        self._failures, self._error, self._lost_turns, self._unanswered = Series(), None, 0, False
        return report

    def _finding(self, severity: Severity, run: Run, ending: str = "") -> Finding:
        error, failures = self._error, self._failures
        reason, kind = (Mishap(error).reason, Mishap(error).kind) if error else ("an empty reply", "other")
        if error and not _is_the_providers(error):
            summary = f"The agent's runtime stopped with an error ({reason})."
            cause = "The turn broke off before the agent had answered."
            fix = f"Remove the cause of the error ({reason}) and send the request again. "
            fix += run.profile.fix("runtime_crash", "Catch it where the agent is run, and tell the user.")
        else:
            model = f" to {excerpt(error.model)}" if error and error.model else ""
            summary = f"{counted(failures.count, 'model request')}{model} failed ({reason})."
            cause = f"A model request{model} gave no answer."
            fallback = run.profile.fix("provider_errors", "Fall back to a model of another provider.")
            fix = _FIRST_STEPS.get(kind, "") + (
                run.profile.fix("provider_login", fallback) if kind == "login" else fallback
            )
        lost = (
            f" The user got no answer to {counted(self._lost_turns, 'request')}." if self._lost_turns else ""
        )
        return Finding(
            key=failures.key,
            mode="other",
            severity=severity,
            certainty=1 if error else 0.7,
            summary=f"{summary}{lost}{ending}",
            evidence=failures.events,
            chain=[Cause(failures.first, cause)],
            fix=fix,
        )


def _is_the_providers(error: ErrorEvent) -> bool:
    return error.origin == "provider" or Mishap(error).kind == "capacity"


def _only_relays(reply: Message, error: ErrorEvent | None) -> bool:
    """A runtime may put the error into the conversation in the agent's name."""
    return error is not None and len(error.message) > 12 and error.message[:60] in reply.text[:200]
