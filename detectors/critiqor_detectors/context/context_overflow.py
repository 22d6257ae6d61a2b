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
    Mishap,
    RetryEvent,
    Run,
    Series,
    TokenUsage,
    ToolOutputEvent,
    Withdrawal,
    counted,
    size_of,
    tokens_in,
)
from critiqor_detectors.context.blame import filled_by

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

    Instruction: Read large files and logs in ranges of a few hundred lines, one at a time, and search before
    you read.
    """

    characters: int = 25_000
    """The size of a bulky result."""
    share: float = 0.5
    """The share of the window that one turn's bulky results must take."""

    _bulky: Series[ToolOutputEvent] = field(default_factory=Series, init=False)
    _refusals: Series[Event] = field(default_factory=Series, init=False)
    _open: Finding | None = field(default=None, init=False)

    def observe(
        self, event: ContextEvent | ErrorEvent | Message | RetryEvent | ToolOutputEvent | TokenUsage, run: Run
    ) -> Iterator[Finding | Withdrawal]:
        if type(event) is ToolOutputEvent and size_of(event) >= self.characters:
            self._bulky.add(event, size_of(event))
        if self._bulky.count and not self._open and (effect := self._effect(event, run)):
            self._open = self._finding(Cause(event, effect), run)
            yield self._open
        if self._bulky.count and (event is run.request or event.seq == run.context.shortened_at):
            self._bulky.clear()
        elif isinstance(event, (ErrorEvent, RetryEvent)) and Mishap(event).kind == "overflow":
            yield self._refused(event, run)
        elif (
            self._open
            and event is run.turn.reply
            and event.text
            and "overflow" not in event.text[:80].lower()
        ):
            found, self._open = self._open, None
            if found.chain[0].event.type != "tool_output" and self._refusals.count < FEWEST_RESULTS:
                yield Withdrawal(found.key)
            elif self._refusals or not self._bulky:
                yield replace(found, severity="low", summary=f"{found.summary} The agent then recovered.")
            self._refusals.clear()

    def _effect(self, event: Event, run: Run) -> str | None:
        """What shows, short of a refusal, that the turn's bulky results have filled the window."""
        tokens, window = tokens_in(self._bulky.total), run.context.window
        if self._bulky.count < FEWEST_RESULTS or tokens < self.share * window:
            return None
        if type(event) is TokenUsage and event.prompt_tokens >= NEARLY_FULL * window:
            return "The prompt nearly filled the window."
        if type(event) is ContextEvent and event.action == "compaction":
            return "The history had to be compacted in the middle of the turn."
        if run.usage is None and event is self._bulky.latest and tokens >= NEARLY_FULL * window:
            return "That is about as much as most models can hold."
        return None

    def _refused(self, event: Event, run: Run) -> Finding:
        self._refusals.add(event)
        found = self._open or self._finding(
            Cause(event, "The prompt no longer fitted the model's window."), run
        )
        if self._open and self._refusals.count == 1:
            refusal = Cause(event, "Then the prompt no longer fitted.")
            found = replace(found, summary=f"{found.summary} {refusal.text}", chain=[*found.chain, refusal])
        self._open = replace(found, severity="high")
        return replace(self._open, evidence=[*found.evidence, *self._refusals.events])

    def _finding(self, effect: Cause, run: Run) -> Finding:
        chain, evidence, bulky = [effect], [effect.event], self._bulky
        if bulky.count >= FEWEST_RESULTS:
            added = f"{bulky.count} bulky results added {counted(bulky.total, 'character')} within one turn."
            chain, evidence = [Cause(bulky.first, added), effect], [*bulky.events, effect.event]
        elif (calls := run.context.culprit()) and calls.latest.output.seq > run.context.shortened_at:
            chain, evidence = (
                [filled_by(calls), effect],
                [calls.first.output, calls.latest.output, effect.event],
            )
        return Finding(
            key=effect.event.id,
            mode="context_pollution",
            severity="medium",
            summary=" ".join(link.text for link in chain),
            evidence=evidence,
            chain=chain,
            fix=run.profile.fix(
                "context_overflow",
                "Cap or summarise tool results, and check the prompt's size before each call.",
            ),
        )
