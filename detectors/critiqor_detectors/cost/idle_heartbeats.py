from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    Message,
    Run,
    Series,
    Step,
    TokenUsage,
    Waste,
    counted,
    dollars,
)
from critiqor_detectors.cost.heartbeats import Heartbeats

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
    _idle: Series[Event] = field(default_factory=Series, init=False)
    _spent: float = field(default=0, init=False)
    _is_lower_bound: bool = field(default=False, init=False)
    _origin: Event | None = field(default=None, init=False)

    def observe(self, event: Message | Step | TokenUsage, run: Run) -> Iterator[Finding]:
        if not (beat := self._beats.idle_beat(event, run)):
            return
        idle, is_large = self._idle, beat.prompt_tokens >= self.prompt_tokens
        if beat.follows_work or not is_large:
            idle.clear()
        if not is_large:
            return
        self._spent = (self._spent if idle else 0) + beat.dollars
        self._is_lower_bound = (self._is_lower_bound and bool(idle)) or beat.has_unpriced_call
        idle.add(beat.start, beat.tokens)
        if idle.count < self.heartbeats:
            return
        # Every idle night cites the first, so that together they are one incident.
        self._origin = self._origin or idle.first
        is_high = self._spent >= HIGH_DOLLARS or idle.total >= HIGH_TOKENS
        price = dollars(self._spent, at_least=self._is_lower_bound)
        cost = counted(idle.total, "token") + (f" ({price})" if self._spent else "")
        yield Finding(
            key=idle.key,
            mode="cost_explosion",
            severity="critical" if self._spent >= CRITICAL_DOLLARS else "high" if is_high else "medium",
            summary=f"{idle.count:,} heartbeats in a row used {cost} to report nothing.",
            evidence=[*idle.events, self._origin, beat.end],
            chain=[
                Cause(idle.first, "A heartbeat sent the whole history to the model, with nothing to do."),
                Cause(beat.end, f"The latest did the same with {counted(beat.prompt_tokens, 'token')}."),
            ],
            waste=Waste(start=idle.first, end=beat.end),
            fix=run.profile.fix("idle_heartbeats", "Run the check without the history, on a cheap model."),
        )
