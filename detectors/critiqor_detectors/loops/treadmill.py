from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import Detector, Finding, Message, Recent, Run, Series, Step, counted
from critiqor_detectors.loops.limits import turn_limit

SHORTEST_READ = 400
SAMPLE = 120
MOST_FILES = 100
MOST_READS = 8

_PRODUCTS = frozenset({"edit", "delete", "deliver", "send"})


@dataclass
class Treadmill(Detector):
    """The agent reads the same things round after round, and never changes or answers anything.

    Why it matters: each round differs a little, so no loop guard fires. When the reading fills the context,
    the compaction throws it away, and the agent begins again for as long as it is left running.

    Example: four source files are read, the history is compacted, and the same four are read again, six
    times over, with no edit.

    Not this: reading on into new files or new parts of one, reading again after one or two compactions, or
    rounds that each change or try something. It is low once the agent gets on with the work.

    Fix: give the agent a smaller piece of the task, and have it write down what it found before it reads on.

    Instruction: Write down what you have found before you read on. If a round of reading adds nothing, make
    the change or give the answer.
    """

    rounds: int = 3
    """Compactions, each followed by the same reading, that make it high severity."""
    rereads: int = 15
    """Reads of what was read before that make a finding without any compaction."""

    _read: Recent[str, tuple[Step, ...]] = field(default_factory=lambda: Recent(MOST_FILES), init=False)
    _again: Series[Step] = field(default_factory=Series, init=False)
    """`total` counts the compactions that such a read followed."""
    _since: int = field(default=0, init=False)
    """The `seq` of the latest such read, or else of the first read of all."""
    _tried: deque[int] = field(default_factory=lambda: deque(maxlen=20), init=False)
    _news: int = field(default=0, init=False)
    _open: Finding | None = field(default=None, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        has_produced = isinstance(event, Step) and self._produces(event)
        if self._read and (has_produced or event is run.turn.reply):
            if self._open and has_produced:
                yield replace(self._open, severity="low", summary=f"{self._open.summary} It then got on.")
            self._read.clear()
            if self._again:
                self._again, self._news, self._open = Series(), 0, None
        elif isinstance(event, Step) and len(event.text) >= SHORTEST_READ and self._is_reread(event, run):
            again = self._again
            again.add(event, run.context.shortened_at > self._since)
            self._since = event.call.seq
            if (again.total >= self.rounds or again.count >= self.rereads) and again.count > self._news:
                self._open = self._finding(again, run)
                yield self._open

    def _produces(self, step: Step) -> bool:
        """It changes something, or runs something that was not run before."""
        if step.kinds.isdisjoint(("run", "check")) or step.call_key in self._tried:
            return not (_PRODUCTS.isdisjoint(step.kinds) or step.failed)
        self._tried.append(step.call_key)
        return True

    def _is_reread(self, step: Step, run: Run) -> bool:
        source = step.kinds <= {"read", "fetch"} and not step.failed and (step.paths() or [step.subject])[0]
        if not source:
            return False
        self._since = self._since if self._read else step.call.seq
        text, earlier = step.text, self._read.get(source, ())
        self._read[source] = (*earlier[-MOST_READS:], step)
        samples = (text[at : at + SAMPLE] for at in (len(text) // 4, len(text) * 2 // 3))
        if not (earlier and all(any(sample in read.text for read in earlier) for sample in samples)):
            self._news += bool(self._again)
            return False
        # The very same call, while its result is still in the context, is a plain loop.
        return all(r.call_key != step.call_key or r.call.seq < run.context.shortened_at for r in earlier)

    def _finding(self, again: Series[Step], run: Run) -> Finding:
        across = f", across {counted(again.total, 'compaction')}," if again.total else ""
        return Finding(
            key=again.key,
            mode="infinite_tool_loop",
            severity="high" if again.total >= self.rounds or again.count >= 2 * self.rereads else "medium",
            summary=f"The agent read what it had already read {again.count:,} times{across} and changed "
            f"nothing, starting with {again.first.label}.",
            evidence=[*again.events, *filter(None, [run.context.compaction] if again.total else [])],
            waste=again.waste,
            tool=again.first.tool,
            fix="Give the agent a smaller piece of the task, and have it write down what it found before it "
            f"reads on. {turn_limit(run)}",
        )
