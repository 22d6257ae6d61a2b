from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, ContextEvent, Detector, Finding, Run, Series, Step, TokenUsage, duration
from critiqor_detectors.context.blame import filled_by

TINY_SHARE = 0.15
FEW_STEPS = 3
MANY_STEPS = 15


@dataclass
class CompactionThrash(Detector):
    """Compactions follow each other closely, or free almost nothing.

    Why it matters: each one costs a summary of the whole history and loses detail, and the agent gets little
    done between them.

    Example: four compactions in ten minutes each leave the prompt at nine tenths of its size.

    Not this: occasional compactions in a long session, each followed by a real drop.

    Fix: remove what refills the context.

    Instruction: Keep long output out of the conversation: write it to a file, and read only the lines that
    you need.
    """

    compactions: int = 3
    """How many futile compactions in a row. Ones that free room but come close together count half."""
    share_left: float = 0.75
    """A compaction that leaves this share of the prompt is futile."""
    seconds: float = 600
    """Compactions this close, with little work between them, are close together."""

    _streak: Series[ContextEvent] = field(default_factory=Series, init=False)
    """`total` counts those that freed little."""
    _weight: float = field(default=0, init=False)
    _culprits: deque[Series[Step]] = field(default_factory=lambda: deque(maxlen=10), init=False)
    _unmeasured: ContextEvent | None = field(default=None, init=False)
    _before: int | None = field(default=None, init=False)
    _close: bool = field(default=False, init=False)
    _steps: int = field(default=0, init=False)

    def observe(self, event: ContextEvent | Step | TokenUsage, run: Run) -> Iterator[Finding]:
        if isinstance(event, Step):
            self._steps += 1
        elif self._unmeasured and isinstance(event, TokenUsage) and event.prompt_tokens:
            yield from self._judge(event.prompt_tokens, run)
        elif type(event) is ContextEvent and event.action == "compaction":
            yield from self._judge(None, run)
            self._close = bool(self._streak) and self._is_close(self._streak.latest, event)
            self._before = event.tokens_before or (run.usage.prompt_tokens if run.usage else None)
            self._unmeasured, self._steps = event, 0
            self._culprits.extend(filter(None, [run.context.culprit()]))
            if event.tokens_after:
                yield from self._judge(event.tokens_after, run)

    def finish(self, run: Run) -> Iterator[Finding]:
        return self._judge(None, run)

    def _is_close(self, previous: ContextEvent, compaction: ContextEvent) -> bool:
        if previous.time is None or compaction.time is None:
            return self._steps <= FEW_STEPS and previous.seq + 4 * FEW_STEPS >= compaction.seq
        return compaction.time - previous.time <= self.seconds and self._steps <= MANY_STEPS

    def _judge(self, after: int | None, run: Run) -> Iterator[Finding]:
        compaction, self._unmeasured = self._unmeasured, None
        if compaction is None:
            return
        streak, before = self._streak, self._before
        tiny = before and run.context_window and before < TINY_SHARE * run.context_window
        futile = bool((before and after and after >= self.share_left * before) or (tiny and self._close))
        if streak and not (self._close or (futile and streak.total)):
            while self._culprits and self._culprits[0].first.call.seq < streak.latest.seq:
                self._culprits.popleft()
            streak.clear()
            self._weight = 0
        streak.add(compaction, futile)
        self._weight += 1 if futile or tiny or not (before and after) else 0.5
        if self._weight >= self.compactions:
            yield self._finding(streak, run)

    def _finding(self, streak: Series[ContextEvent], run: Run) -> Finding:
        first, latest = streak.first, streak.latest
        span = f" in {duration(latest.time - first.time)}" if first.time and latest.time else ""
        outcome = f"{streak.total} of them freed little" if streak.total else "little was done between them"
        summary = f"The history was compacted {streak.count} times{span}, and {outcome}."
        chain = [Cause(first, "The history was compacted."), Cause(latest, summary)]
        fix = run.profile.fix(
            "compaction_thrash",
            "Shorten the part of the prompt that compaction keeps, or start a new session.",
        )
        culprits = [calls for calls in self._culprits if calls.first.tool == self._culprits[-1].first.tool]
        if culprits:
            chain.append(filled_by(culprits[0]))
            fix = f"Shrink the output of `{culprits[0].first.tool}`, which keeps refilling the context. {fix}"
        return Finding(
            key=streak.key,
            mode="context_pollution",
            severity="high" if self._weight >= 2 * self.compactions else "medium",
            summary=summary,
            evidence=[*streak.events, *(s.output for calls in culprits for s in (calls.first, calls.latest))],
            chain=sorted(chain, key=lambda link: link.event.seq),
            fix=fix,
        )
