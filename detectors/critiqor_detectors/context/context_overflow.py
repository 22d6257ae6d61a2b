from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    ErrorEvent,
    Event,
    Finding,
    Message,
    RetryEvent,
    Run,
    Step,
    TokenUsage,
    Trail,
    Withdrawal,
    counted,
)
from critiqor_detectors.signs.context import Fillers, is_overflow, size_of, tokens_in, window_of
from critiqor_detectors.signs.turns import is_answer

FEWEST_RESULTS = 3
NEARLY_FULL = 0.9


@dataclass
class ContextOverflow(Detector):
    """The context overflowed, or several bulky results filled it within one turn.

    Why it matters: no single result is alarming, yet the turn fails or is compacted half-way through.

    Example: nine pages of 60,000 characters are fetched in a row, and the provider answers "prompt is too
    long".

    Not this: steady growth well below the window, or an ordinary compaction in a long session.

    Fix: read less at a time.
    """

    characters: int = 25_000
    """The size of a bulky result."""
    share: float = 0.5
    """The share of the window that one turn's bulky results must take."""

    _bulky: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _size: int = field(default=0, init=False)
    _fillers: Fillers = field(default_factory=Fillers, init=False)
    _refusals: Trail = field(default_factory=Trail, init=False)
    _open: Finding | None = field(default=None, init=False)

    def observe(
        self, event: ContextEvent | ErrorEvent | Message | RetryEvent | Step | TokenUsage, run: Run
    ) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            self._fillers.add(event)
            if size_of(event.output) >= self.characters:
                yield from self._add(event, run)
        elif type(event) is TokenUsage:
            if self._count and self._is_crowded(run) and event.prompt_tokens >= NEARLY_FULL * window_of(run):
                yield from self._warn(event, "The prompt nearly filled the window.", run)
        elif type(event) is Message:
            yield from self._hear(event)
        elif type(event) is ContextEvent:
            yield from self._shortened(event, run)
        elif isinstance(event, ErrorEvent | RetryEvent) and is_overflow(event):
            yield self._refused(event, run)

    def _add(self, step: Step, run: Run) -> Iterator[Finding]:
        self._bulky.add(step.output)
        self._count += 1
        self._size += size_of(step.output)
        too_much = tokens_in(self._size) >= NEARLY_FULL * window_of(run)
        if run.usage is None and too_much and self._is_crowded(run):
            yield from self._warn(step.output, "That is about as much as most models can hold.", run)

    def _shortened(self, event: ContextEvent, run: Run) -> Iterator[Finding]:
        if event.action == "compaction" and self._is_crowded(run):
            yield from self._warn(event, "The history had to be compacted in the middle of the turn.", run)
        if event.action != "prompt":
            self._fillers = Fillers()
            self._bulky, self._count, self._size = Trail(), 0, 0

    def _hear(self, message: Message) -> Iterator[Finding | Withdrawal]:
        if message.role == "user" and self._count:
            self._bulky, self._count, self._size = Trail(), 0, 0
        elif (
            self._open and is_answer(message) and message.text and "overflow" not in message.text[:80].lower()
        ):
            found, self._open = self._open, None
            if found.chain[0].event.type != "tool_output" and len(self._refusals) < FEWEST_RESULTS:
                yield Withdrawal(found.key)
            elif self._refusals or not self._count:
                yield replace(found, severity="low", summary=f"{found.summary} The agent then recovered.")
            self._refusals = Trail()

    def _is_crowded(self, run: Run) -> bool:
        return self._count >= FEWEST_RESULTS and tokens_in(self._size) >= self.share * window_of(run)

    def _warn(self, event: Event, effect: str, run: Run) -> Iterator[Finding]:
        if self._open is None:
            self._open = self._finding(Cause(event, effect), run)
            yield self._open

    def _refused(self, event: Event, run: Run) -> Finding:
        self._refusals.add(event)
        found = self._open or self._finding(
            Cause(event, "The prompt no longer fitted the model's window."), run
        )
        if self._open and len(self._refusals) == 1:
            refusal = Cause(event, "Then the prompt no longer fitted.")
            found = replace(found, summary=f"{found.summary} {refusal.text}", chain=[*found.chain, refusal])
        self._open = replace(found, severity="high")
        return replace(self._open, evidence=[*found.evidence, *self._refusals])

    def _finding(self, effect: Cause, run: Run) -> Finding:
        chain, evidence = [effect], [effect.event]
        culprit = self._fillers.culprit()
        if self._count >= FEWEST_RESULTS:
            size = counted(self._size, "character")
            chain.insert(
                0, Cause(self._bulky[0], f"{self._count} bulky results added {size} within one turn.")
            )
            evidence = [*self._bulky, effect.event]
        elif culprit:
            chain.insert(0, culprit.cause)
            evidence = [culprit.first, culprit.latest, effect.event]
        return Finding(
            key=effect.event.id,
            mode="context_pollution",
            severity="medium",
            summary=" ".join(link.text for link in chain),
            evidence=evidence,
            chain=chain,
            fix=run.profile.fix(
                "context_overflow",
                ("Cap or summarise tool results, and check the prompt's size before each model call."),
            ),
        )
