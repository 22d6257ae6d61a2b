from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import (
    Detector,
    ErrorEvent,
    Finding,
    Message,
    Mishap,
    RetryEvent,
    Run,
    Series,
    Severity,
    Step,
    TokenUsage,
    counted,
)

COSTLY_TOKENS = 500_000


@dataclass
class RetryStorm(Detector):
    """The same large prompt is sent again and again after timeouts or rate limits.

    Why it matters: a request that times out can still be billed, and each retry uses up the rate limit that
    it is waiting for.

    Example: a prompt of 160,000 tokens is retried twelve times.

    Not this: a few retries with backoff, then an answer.

    Fix: cap the retries, shrink the prompt and fall back to another model.
    """

    attempts: int = 5
    """How many failures in a row with a large prompt. A small or unknown prompt takes twice as many."""
    prompt_tokens: int = 30_000
    """The size from which a prompt is large."""

    _failures: Series[ErrorEvent | RetryEvent] = field(default_factory=Series, init=False)
    """`total` counts the retries among them."""
    _prompt: int = field(default=0, init=False)
    """The largest since the storm began: the retry that works may be smaller."""
    _billed: int = field(default=0, init=False)

    def observe(
        self, event: ErrorEvent | Message | RetryEvent | Step | TokenUsage, run: Run
    ) -> Iterator[Finding]:
        if type(event) is TokenUsage:
            self._prompt = (
                max(event.prompt_tokens, self._prompt if self._failures.count else 0) or self._prompt
            )
            self._billed = self._billed + event.total_tokens if self._failures.count else 0
        elif isinstance(event, (ErrorEvent, RetryEvent)):
            # The critic's retry is a new draft, not a failed request.
            if event.origin == "provider" if isinstance(event, ErrorEvent) else event.trigger != "critic":
                self._failures.add(event, isinstance(event, RetryEvent))
                yield from self._report(run)
        elif self._failures.count and (
            isinstance(event, Step) or (event is run.turn.last_words and event.text)
        ):
            severity: Severity = "medium" if self._billed >= COSTLY_TOKENS else "low"
            for found in self._report(run):
                yield replace(found, severity=severity, summary=f"{found.summary} It then went through.")
            self._failures, self._billed = Series(), 0

    def _report(self, run: Run) -> Iterator[Finding]:
        failures, is_large = self._failures, self._prompt >= self.prompt_tokens
        # A source may record an attempt as an error, as a retry, or as both.
        attempts = max(failures.total, failures.count - failures.total)
        if attempts >= self.attempts * (1 if is_large else 2):
            size = f" of about {counted(self._prompt, 'token')}" if self._prompt else ""
            yield Finding(
                key=failures.key,
                mode="cost_explosion",
                severity="high" if is_large and attempts >= 2 * self.attempts else "medium",
                summary=f"A model request{size} failed {attempts} times in a row "
                f"({Mishap(failures.latest).reason}).",
                evidence=failures.events,
                waste=failures.waste,
                fix=run.profile.fix(
                    "retry_storm", "Cap the retries, and shrink the prompt or change model first."
                ),
            )
