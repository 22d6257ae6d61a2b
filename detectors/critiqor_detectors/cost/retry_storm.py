from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import (
    Cause,
    Detector,
    ErrorEvent,
    Finding,
    Message,
    RetryEvent,
    Run,
    Step,
    TokenUsage,
    Trail,
    Waste,
    counted,
)
from critiqor_detectors.signs.context import told_by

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

    _failures: Trail = field(default_factory=Trail, init=False)
    _retries: int = field(default=0, init=False)
    _errors: int = field(default=0, init=False)
    _prompt: int = field(default=0, init=False)
    _billed: int = field(default=0, init=False)
    _open: Finding | None = field(default=None, init=False)

    def observe(
        self, event: ErrorEvent | Message | RetryEvent | Step | TokenUsage, run: Run
    ) -> Iterator[Finding]:
        if type(event) is RetryEvent and event.trigger == "critic":
            return  # a new draft, not a failed request
        if type(event) is TokenUsage:
            self._prompt = event.prompt_tokens or self._prompt
            self._billed += event.total_tokens if self._retries or self._errors else 0
        elif type(event) is RetryEvent or (type(event) is ErrorEvent and event.origin == "provider"):
            yield from self._count(event, run)
        elif (self._retries or self._errors) and _is_progress(event):
            if self._open:
                summary = f"{self._open.summary} It then went through."
                yield replace(
                    self._open, summary=summary, severity="medium" if self._billed >= COSTLY_TOKENS else "low"
                )
            self._failures, self._retries, self._errors, self._billed, self._open = Trail(), 0, 0, 0, None

    def _count(self, failure: ErrorEvent | RetryEvent, run: Run) -> Iterator[Finding]:
        self._failures.add(failure)
        self._retries += isinstance(failure, RetryEvent)
        self._errors += isinstance(failure, ErrorEvent)
        # A source may record an attempt as an error, as a retry, or as both.
        attempts, large = max(self._retries, self._errors), self._prompt >= self.prompt_tokens
        if attempts < self.attempts * (1 if large else 2):
            return
        first = self._failures[0]
        size = f" of about {counted(self._prompt, 'token')}" if self._prompt else ""
        summary = f"A model request{size} failed {attempts} times in a row ({told_by(failure)})."
        self._open = Finding(
            key=first.id,
            mode="cost_explosion",
            severity="high" if large and attempts >= 2 * self.attempts else "medium",
            summary=summary,
            evidence=self._failures,
            chain=[Cause(first, "A model request failed and was sent again."), Cause(failure, summary)],
            waste=Waste(start=first, end=failure),
            fix=run.profile.fix(
                "retry_storm",
                (
                    "Cap the retries, back off between them, and shrink the prompt or change model before the"
                    " next."
                ),
            ),
        )
        yield self._open


def _is_progress(event: object) -> bool:
    return isinstance(event, Step) or (
        isinstance(event, Message) and event.role == "assistant" and bool(event.text)
    )
