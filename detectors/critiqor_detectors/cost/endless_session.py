from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Finding,
    Run,
    TokenUsage,
    Trail,
    Waste,
    counted,
    dollars,
    duration,
)

DAY = 86_400
WELL_CACHED = 0.7
GRAVE_MULTIPLE = 5


@dataclass
class EndlessSession(Detector):
    """A session's prompt stays very large, call after call, and the spend piles up.

    Why it matters: no single call stands out, yet every small request pays for the whole history.

    Example: three days in one session, 900 calls of 170,000 tokens each, and $236.

    Not this: a long, well-cached working session. One is reported only when it has run for more than a day
    and cost five times the limit.

    Fix: start a new session for each task, and set a budget.
    """

    prompt_tokens: int = 100_000
    """The size from which a prompt is very large."""
    calls: int = 30
    """How many such calls."""
    dollars: float = 20
    """What they must have cost."""
    tokens: int = 8_000_000
    """The uncached tokens that they must have used, when the price is unknown."""

    _large: Trail = field(default_factory=lambda: Trail(keep=3), init=False)
    _count: int = field(default=0, init=False)
    _sent: int = field(default=0, init=False)
    _cached: int = field(default=0, init=False)
    _cost: float = field(default=0, init=False)
    _spent: float = field(default=0, init=False)
    _unbroken_since: TokenUsage | None = field(default=None, init=False)
    _reported: int = field(default=0, init=False)

    def observe(self, event: ContextEvent | TokenUsage, run: Run) -> Iterator[Finding]:
        if type(event) is TokenUsage:
            cost, self._spent = (run.spent or 0) - self._spent, run.spent or 0
            if event.prompt_tokens >= self.prompt_tokens:
                self._add(event, cost)
                # Told afresh for every fiftieth more, and in full at the end.
                if self._count > self._reported * 1.02:
                    yield from self._report(run)
            elif event.prompt_tokens:
                self._unbroken_since = None
        elif isinstance(event, ContextEvent) and event.action == "reset":
            yield from self._report(run)
            self._large, self._unbroken_since = Trail(keep=3), None
            self._count = self._sent = self._cached = self._reported = 0
            self._cost = 0

    def finish(self, run: Run) -> Iterator[Finding]:
        return self._report(run)

    def _add(self, usage: TokenUsage, cost: float) -> None:
        self._large.add(usage)
        self._unbroken_since = self._unbroken_since or usage
        self._count += 1
        self._sent += usage.prompt_tokens
        self._cached += usage.cache_read or 0
        self._cost += cost

    def _report(self, run: Run) -> Iterator[Finding]:
        if not self._count or self._count < self.calls:
            return
        first, latest = self._large[0], self._large[-1]
        age = latest.time - first.time if first.time and latest.time else 0
        excess = self._cost / self.dollars if self._cost else (self._sent - self._cached) / self.tokens
        well_cached = self._cached >= WELL_CACHED * self._sent
        if excess < 1 or (well_cached and (age < DAY or excess < GRAVE_MULTIPLE)):
            return
        self._reported = self._count
        span = f" over {duration(age)}" if age else ""
        price = f", for {dollars(self._cost)} in all" if self._cost else ""
        size = counted(self._sent // self._count, "token")
        summary = f"{self._count:,} model calls{span} each sent about {size}{price}."
        since = self._unbroken_since
        chain = [
            Cause(first, f"The prompt passed {counted(self.prompt_tokens, 'token')}."),
            Cause(latest, summary),
        ]
        yield Finding(
            key=first.id,
            mode="cost_explosion",
            severity="high" if excess >= GRAVE_MULTIPLE and not well_cached else "medium",
            certainty=0.8,
            summary=f"The session's history was never let go: {summary}",
            evidence=self._large,
            chain=chain,
            waste=Waste(start=since, end=latest, tokens_each=self.prompt_tokens // 2) if since else None,
            fix=run.profile.fix(
                "endless_session",
                ("Start a new session for each task, summarise old history, and turn on prompt caching."),
            )
            + " A budget in critiqor.toml warns you earlier.",
        )
