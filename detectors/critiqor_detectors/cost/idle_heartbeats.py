from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    Message,
    Run,
    Severity,
    Step,
    TokenUsage,
    Trail,
    Waste,
    counted,
    dollars,
)
from critiqor_detectors.signs.turns import Heartbeat, Heartbeats

HIGH_DOLLARS = 5
CRITICAL_DOLLARS = 50
HIGH_TOKENS = 5_000_000


@dataclass
class IdleHeartbeats(Detector):
    """Heartbeats replay a large history only to say that there is nothing to do.

    Why it matters: the bill grows day and night while nobody is using the agent.

    Example: every half hour, 150,000 tokens go to the model, which answers that all is quiet.

    Not this: heartbeats with a small prompt, or ones that do work.

    Fix: run heartbeats without the history, on a cheap model.
    """

    heartbeats: int = 4
    """How many large idle heartbeats in a row."""
    prompt_tokens: int = 30_000
    """The prompt size from which a heartbeat is large."""

    _beats: Heartbeats = field(default_factory=Heartbeats, init=False)
    _other_work: int = field(default=0, init=False)
    _polls: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _tokens: int = field(default=0, init=False)
    _spent: float = field(default=0, init=False)
    _origin: Event | None = field(default=None, init=False)

    def observe(self, event: Message | Step | TokenUsage, run: Run) -> Iterator[Finding]:
        beat = self._beats.idle_beat(event, run)
        if beat is None:
            return
        large = beat.prompt_tokens >= self.prompt_tokens
        if self._beats.other_work != self._other_work or not large:
            self._other_work = self._beats.other_work
            self._polls, self._count, self._tokens, self._spent = Trail(), 0, 0, 0
        if large:
            self._polls.add(beat.start)
            self._count += 1
            self._tokens += beat.tokens
            self._spent += (run.spent or 0) - beat.spent_before
            if self._count >= self.heartbeats:
                yield self._finding(beat, run)

    def _finding(self, latest: Heartbeat, run: Run) -> Finding:
        first = self._polls[0]
        # Every idle night cites the first, so that together they are one incident.
        self._origin = self._origin or first
        severity: Severity = "medium"
        if self._spent >= HIGH_DOLLARS or self._tokens >= HIGH_TOKENS:
            severity = "critical" if self._spent >= CRITICAL_DOLLARS else "high"
        price = f" ({dollars(self._spent)})" if self._spent else ""
        return Finding(
            key=first.id,
            mode="cost_explosion",
            severity=severity,
            summary=(
                f"{self._count:,} heartbeats in a row used {counted(self._tokens, 'token')}{price} to report"
                " nothing."
            ),
            evidence=[first, self._origin, *self._polls, latest.end],
            chain=[
                Cause(first, "A heartbeat sent the whole history to the model, and there was nothing to do."),
                Cause(latest.end, f"The latest did the same with {counted(latest.prompt_tokens, 'token')}."),
            ],
            waste=Waste(start=first, end=latest.end),
            fix=run.profile.fix(
                "idle_heartbeats",
                ("Run the periodic check less often, without the history and on a cheap model."),
            ),
        )
