from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Finding,
    Run,
    Series,
    TokenUsage,
    Waste,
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

    _large: Series[TokenUsage] = field(default_factory=Series, init=False)
    _cached: int = field(default=0, init=False)
    _cost: float = field(default=0, init=False)
    _is_lower_bound: bool = field(default=False, init=False)
    _unbroken_since: TokenUsage | None = field(default=None, init=False)
    _reported: int = field(default=0, init=False)

    def observe(self, event: ContextEvent | TokenUsage, run: Run) -> Iterator[Finding]:
        if type(event) is TokenUsage:
            if event.prompt_tokens >= self.prompt_tokens:
                self._large.add(event, event.prompt_tokens)
                self._unbroken_since = self._unbroken_since or event
                self._cached += event.cache_read or 0
                self._cost += run.usage_cost or 0
                self._is_lower_bound |= run.usage_cost is None
                # Told afresh for every fiftieth more, and in full at the end.
                if self._large.count > self._reported * 1.02:
                    yield from self.finish(run)
            elif event.prompt_tokens:
                self._unbroken_since = None
        elif isinstance(event, ContextEvent) and event.action == "reset":
            yield from self.finish(run)
            self._large, self._unbroken_since, self._is_lower_bound = Series(), None, False
            self._cached = self._cost = self._reported = 0

    def finish(self, run: Run) -> Iterator[Finding]:
        large, since = self._large, self._unbroken_since
        if large.count < max(1, self.calls):
            return
        age = large.latest.time - large.first.time if large.first.time and large.latest.time else 0
        excess = self._cost / self.dollars if self._cost else 0
        if self._is_lower_bound or not self._cost:
            excess = max(excess, (large.total - self._cached) / self.tokens)
        well_cached = self._cached >= WELL_CACHED * large.total
        if excess < 1 or (well_cached and (age < DAY or excess < GRAVE_MULTIPLE)):
            return
        self._reported = large.count
        span = f" over {duration(age)}" if age else ""
        price = f", for {dollars(self._cost, at_least=self._is_lower_bound)} in all" if self._cost else ""
        sent = (
            f"{large.count:,} model calls{span} each sent about {large.total // large.count:,} tokens{price}."
        )
        yield Finding(
            key=large.key,
            mode="cost_explosion",
            severity="high" if excess >= GRAVE_MULTIPLE and not well_cached else "medium",
            certainty=0.8,
            summary=f"The session's history was never let go: {sent}",
            evidence=large.events,
            chain=[
                Cause(large.first, f"The prompt passed {self.prompt_tokens:,} tokens."),
                Cause(large.latest, sent),
            ],
            waste=Waste(start=since, end=large.latest, tokens_each=self.prompt_tokens // 2)
            if since
            else None,
            fix=run.profile.fix(
                "endless_session", "Start a new session for each task, and turn on prompt caching."
            )
            + " A budget in critiqor.toml warns you earlier.",
        )
