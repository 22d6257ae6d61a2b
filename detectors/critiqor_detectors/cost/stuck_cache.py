from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Run, TokenUsage, Trail, counted
from critiqor_detectors.signs.context import cache_expired

HIGH_TOKENS = 10_000_000


@dataclass
class StuckCache(Detector):
    """The cached part of the prompt stops growing, and the rest is paid for in full on every call.

    Why it matters: the cache seems to work, since every call reads from it, yet text that was sent seconds
    ago is billed again at up to ten times the cached price.

    Example: 200 calls each read the same 30,000 tokens from the cache, while the prompt grows to 160,000.

    Not this: a cache that keeps up with the prompt, an occasional miss, the call after a pause, or a provider
    that reports no cache figures.

    Fix: find what changes in the history just after the cached part, or move the cache mark to the end of the
    conversation.
    """

    calls: int = 10
    """How many calls must read the same amount."""
    tokens: int = 1_000_000
    """How much they must have sent again uncached."""

    _previous: TokenUsage | None = field(default=None, init=False)
    _stuck: Trail = field(default_factory=lambda: Trail(keep=3), init=False)
    _count: int = field(default=0, init=False)
    _resent: int = field(default=0, init=False)

    def observe(self, usage: TokenUsage, run: Run) -> Iterator[Finding]:
        previous, self._previous = self._previous, usage
        if not (previous and usage.cache_read and usage.cache_read == previous.cache_read):
            self._count = 0
            return
        # A shorter prompt is another conversation that only shares the instructions.
        if (
            cache_expired(previous, usage)
            or usage.cache_write
            or usage.prompt_tokens <= previous.prompt_tokens
        ):
            return
        if not self._count:
            self._stuck, self._resent = Trail(keep=3), 0
        self._stuck.add(usage)
        self._count += 1
        self._resent += previous.prompt_tokens - usage.cache_read
        if self._count >= self.calls and self._resent >= self.tokens:
            yield self._finding(usage, run)

    def _finding(self, latest: TokenUsage, run: Run) -> Finding:
        first, cached = self._stuck[0], counted(latest.cache_read or 0, "token")
        return Finding(
            key=first.id,
            mode="cost_explosion",
            severity="high" if self._resent >= HIGH_TOKENS else "medium",
            summary=f"{self._count:,} model calls each read the same {cached} from the cache, and paid in "
            f"full for {counted(self._resent, 'token')} that had just been sent.",
            evidence=self._stuck,
            chain=[
                Cause(first, f"The cached part of the prompt stopped at {cached}."),
                Cause(latest, f"The prompt went on growing, to {counted(latest.prompt_tokens, 'token')}."),
            ],
            fix=f"The history changes, or is not marked for caching, after its first {cached}. "
            + run.profile.fix(
                "stuck_cache",
                ("Only ever append to the history, and put the cache mark on its latest message."),
            ),
        )
