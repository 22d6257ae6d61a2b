from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import Cause, Detector, Event, Finding, Run, Series, TokenUsage, counted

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
    cache_seconds: float = 300
    """How long a cache entry lives. A rewrite after a longer pause is expected."""

    _misses: Series[TokenUsage] = field(default_factory=Series, init=False)
    _hits: int = field(default=0, init=False)
    _origin: Event | None = field(default=None, init=False)

    def observe(self, usage: TokenUsage, run: Run) -> Iterator[Finding]:
        previous, misses, written = run.context.previous_call, self._misses, usage.cache_write or 0
        if not (previous and usage.prompt_tokens and (written >= self.tokens or misses.count)):
            return
        is_missed = written >= self.tokens and (usage.cache_read or 0) < previous.prompt_tokens / 2 <= written
        self._hits = 0 if is_missed else self._hits + 1
        could_reuse = self._could_reuse(previous, usage, run)
        if misses and (not could_reuse or self._hits >= HITS_THAT_END_IT):
            misses.clear()
        elif is_missed and could_reuse:
            misses.add(usage, written)
            if misses.count >= self.rewrites:
                yield self._finding(misses, run)

    def _could_reuse(self, previous: TokenUsage, usage: TokenUsage, run: Run) -> bool:
        is_warm = run.context.pause < self.cache_seconds and previous.seq > run.context.shortened_at
        return is_warm and bool(previous.cache_write or previous.cache_read) and usage.model == previous.model

    def _finding(self, misses: Series[TokenUsage], run: Run) -> Finding:
        # Every stretch cites the first, so that together they are one incident.
        self._origin = self._origin or misses.first
        return Finding(
            key=misses.key,
            mode="cost_explosion",
            severity="high" if misses.total >= HIGH_TOKENS else "medium",
            certainty=1 if misses.latest.time else 0.6,
            summary=f"{misses.count:,} model calls wrote the prompt to the cache again instead of "
            f"reading it: {counted(misses.total, 'token')} at the write price.",
            evidence=[*misses.events, self._origin],
            chain=[Cause(misses.first, "A call missed the cache that the call before it had just filled.")],
            waste=replace(misses.waste, cache_writes_only=True),
            fix="Something near the start of the prompt changes between calls. "
            + run.profile.fix(
                "cache_churn", "Keep the system prompt and the tool list free of times and counters."
            ),
        )
