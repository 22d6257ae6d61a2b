from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Run, Series, TokenUsage, counted

CACHE_SECONDS = 300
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

    _stuck: Series[TokenUsage] = field(default_factory=Series, init=False)

    def observe(self, usage: TokenUsage, run: Run) -> Iterator[Finding]:
        previous, stuck = run.context.previous_call, self._stuck
        if not (previous and usage.cache_read and usage.cache_read == previous.cache_read):
            if stuck:
                stuck.clear()
            return
        # A shorter prompt is another conversation that only shares the instructions.
        is_sequel = usage.prompt_tokens > previous.prompt_tokens and run.context.pause < CACHE_SECONDS
        if usage.cache_write or not is_sequel:
            return
        stuck.add(usage, previous.prompt_tokens - usage.cache_read)
        if stuck.count >= self.calls and stuck.total >= self.tokens:
            cached = counted(usage.cache_read, "token")
            yield Finding(
                key=stuck.key,
                mode="cost_explosion",
                severity="high" if stuck.total >= HIGH_TOKENS else "medium",
                summary=f"{stuck.count:,} model calls each read the same {cached} from the cache, and "
                f"paid in full for {counted(stuck.total, 'token')} that had just been sent.",
                evidence=stuck.events,
                chain=[
                    Cause(stuck.first, f"The cached part of the prompt stopped at {cached}."),
                    Cause(usage, f"The prompt went on growing, to {counted(usage.prompt_tokens, 'token')}."),
                ],
                fix=f"The history changes, or is not marked for caching, after its first {cached}. "
                + run.profile.fix("stuck_cache", "Only append to it, and put the cache mark at its end."),
            )
