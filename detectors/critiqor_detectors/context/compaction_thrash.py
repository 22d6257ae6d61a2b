from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, ContextEvent, Detector, Finding, Run, Step, TokenUsage, Trail, duration
from critiqor_detectors.signs.context import Filler, Fillers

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
    """

    compactions: int = 3
    """How many futile compactions in a row. Ones that free room but come close together count half."""
    share_left: float = 0.75
    """A compaction that leaves this share of the prompt is futile."""
    seconds: float = 600
    """Compactions this close, with little work between them, are close together."""

    _unmeasured: ContextEvent | None = field(default=None, init=False)
    _before: int | None = field(default=None, init=False)
    _previous: ContextEvent | None = field(default=None, init=False)
    _close: bool = field(default=False, init=False)
    _steps: int = field(default=0, init=False)
    _fillers: Fillers = field(default_factory=Fillers, init=False)
    _streak: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _futile: int = field(default=0, init=False)
    _weight: float = field(default=0, init=False)
    _culprit: Filler | None = field(default=None, init=False)

    def observe(self, event: ContextEvent | Step | TokenUsage, run: Run) -> Iterator[Finding]:
        if isinstance(event, Step):
            self._steps += 1
            self._fillers.add(event)
        elif self._unmeasured and isinstance(event, TokenUsage) and event.prompt_tokens:
            yield from self._judge(event.prompt_tokens, run)
        elif type(event) is ContextEvent and event.action == "compaction":
            yield from self._judge(None, run)
            self._close = self._previous is not None and self._is_close(self._previous, event)
            self._previous = self._unmeasured = event
            self._before = event.tokens_before or (run.usage.prompt_tokens if run.usage else None)
            self._steps = 0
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
        before = self._before
        tiny = before and run.context_window and before < TINY_SHARE * run.context_window
        futile = bool((before and after and after >= self.share_left * before) or (tiny and self._close))
        if not (self._close or (futile and self._futile)):
            culprit = self._fillers.culprit()
            self._streak, self._count, self._futile, self._weight = Trail(), 0, 0, 0
            self._fillers, self._culprit = Fillers(), culprit
        self._streak.add(compaction)
        self._count += 1
        self._futile += futile
        self._weight += 1 if futile or tiny or not (before and after) else 0.5
        if self._weight >= self.compactions:
            yield self._finding(compaction, run)

    def _finding(self, latest: ContextEvent, run: Run) -> Finding:
        first, culprit = self._streak[0], self._fillers.culprit()
        span = f" in {duration(latest.time - first.time)}" if first.time and latest.time else ""
        outcome = f"{self._futile} of them freed little" if self._futile else "little was done between them"
        summary = f"The history was compacted {self._count} times{span}, and {outcome}."
        causes = [
            filler
            for filler in (self._culprit, culprit)
            if filler and culprit and filler.tool == culprit.tool
        ]
        return Finding(
            key=first.id,
            mode="context_pollution",
            severity="high" if self._weight >= 2 * self.compactions else "medium",
            summary=summary,
            evidence=[
                *self._streak,
                *(event for filler in causes for event in (filler.first, filler.latest)),
            ],
            chain=sorted(
                [
                    *(filler.cause for filler in causes[:1]),
                    Cause(first, "The history was compacted."),
                    Cause(latest, summary),
                ],
                key=lambda link: link.event.seq,
            ),
            fix=(
                f"Shrink the output of `{culprit.tool}`, which keeps refilling the context. "
                if culprit
                else ""
            )
            + run.profile.fix(
                "compaction_thrash",
                ("Shorten the part of the prompt that compaction keeps, or start a new session."),
            ),
        )
