from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Event,
    Finding,
    Run,
    TokenUsage,
    Trail,
    Waste,
    counted,
)
from critiqor_detectors.signs.context import CACHE_SECONDS, cache_expired

HITS_THAT_END_IT = 5
HIGH_TOKENS = 2_000_000


@dataclass
class CacheChurn(Detector):
    """The prompt cache is written again on call after call, and hardly read.

    Why it matters: a cache write costs about twelve times a read, so the same work costs many times more.

    Example: calls seconds apart each write 80,000 tokens to the cache and read none.

    Not this: the first call, the call after a pause, a compaction or a change of model, or a provider that
    reports no cache figures.

    Fix: keep the start of the prompt the same from call to call: no clock, counter or changing file in it.
    """

    rewrites: int = 4
    """How many needless rewrites."""
    tokens: int = 5000
    """The smallest write that counts."""
    cache_seconds: float = CACHE_SECONDS
    """How long a cache entry lives. A rewrite after a longer pause is expected."""

    _previous: TokenUsage | None = field(default=None, init=False)
    _misses: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _calls: int = field(default=0, init=False)
    _written: int = field(default=0, init=False)
    _hits: int = field(default=0, init=False)
    _origin: Event | None = field(default=None, init=False)

    def observe(self, event: ContextEvent | TokenUsage, run: Run) -> Iterator[Finding]:
        if type(event) is not TokenUsage:
            if isinstance(event, ContextEvent) and event.action != "prompt":
                self._previous = None
            return
        if not event.prompt_tokens:
            return
        previous, self._previous = self._previous, event
        if previous is None or not self._could_reuse(previous, event):
            self._count = 0
            return
        self._calls += 1
        written = event.cache_write or 0
        if written < self.tokens or not (event.cache_read or 0) < previous.prompt_tokens / 2 <= written:
            self._hits += 1
            if self._hits >= HITS_THAT_END_IT:
                self._count = 0
            return
        if not self._count:
            self._misses, self._written, self._calls = Trail(), 0, 1
        self._misses.add(event)
        self._count, self._hits = self._count + 1, 0
        self._written += written
        if self._count >= self.rewrites:
            yield self._finding(event, run)

    def _could_reuse(self, previous: TokenUsage, usage: TokenUsage) -> bool:
        paused = cache_expired(previous, usage, self.cache_seconds)
        cached = previous.cache_write or previous.cache_read
        return bool(cached) and not paused and usage.model == previous.model

    def _finding(self, latest: TokenUsage, run: Run) -> Finding:
        first = self._misses[0]
        # Every stretch cites the first, so that together they are one incident.
        self._origin = self._origin or first
        return Finding(
            key=first.id,
            mode="cost_explosion",
            severity="high" if self._written >= HIGH_TOKENS else "medium",
            certainty=1 if latest.time else 0.6,
            summary=(
                f"{self._count:,} of {self._calls:,} consecutive model calls wrote the prompt to the cache"
                f" again instead of reading it: {counted(self._written, 'token')} at the write price."
            ),
            evidence=[first, self._origin, *self._misses],
            chain=[
                Cause(first, "A call missed the cache that the call before it had just filled."),
                Cause(
                    latest,
                    f"The latest wrote {counted(latest.cache_write or 0, 'token')} and read"
                    f" {latest.cache_read or 0:,}.",
                ),
            ],
            waste=Waste(start=first, end=latest, cache_writes_only=True),
            fix="Something near the start of the prompt changes between calls. "
            + run.profile.fix(
                "cache_churn",
                ("Keep the system prompt and tool list identical, and move times and counters to the end."),
            ),
        )
