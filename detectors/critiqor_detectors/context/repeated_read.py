from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Recent,
    Run,
    Series,
    Step,
    Waste,
    counted,
    excerpt,
    size_of,
    tokens_in,
)

SMALLEST = 2000
HARMFUL_SIZE = 80_000
MOST_SOURCES = 200


@dataclass
class RepeatedRead(Detector):
    """An unchanged file or page is read in full again and again.

    Why it matters: the earlier copies are still in the context, so each read only makes every later model
    call dearer.

    Example: a 30,000-character file is read five times with no edit between.

    Not this: a read after an edit or a compaction, another part of the file, or a small file.

    Fix: have the agent search or read a range.

    Instruction: Do not read a file again unless it has changed. To find something in it, search or read a
    range.
    """

    copies: int = 3
    """How many identical reads."""
    characters: int = 24_000
    """How much the extra copies must add up to."""

    _reads: Recent[str, Series[Step]] = field(default_factory=lambda: Recent(MOST_SOURCES), init=False)

    def observe(self, step: Step, run: Run) -> Iterator[Finding]:
        size = size_of(step.output)
        if size < SMALLEST or step.failed or not step.kinds <= {"read", "fetch"}:
            return
        source = next(iter(step.paths()), None) or step.arguments.named.get("url")
        if not source:
            return
        reads = self._reads[source] = self._reads.get(source) or Series()
        fresh_since = max(run.context.shortened_at, run.workspace.changed.get(source, 0))
        if reads and (reads.first.call.seq < fresh_since or _content(reads.first) != _content(step)):
            reads.clear()
        reads.add(step, size if reads else 0)
        if reads.count < self.copies or reads.total < self.characters:
            return
        source = excerpt(source)
        yield Finding(
            key=reads.key,
            mode="context_pollution",
            severity="medium" if reads.total >= HARMFUL_SIZE else "low",
            summary=f"`{step.tool}` read {source} {reads.count} times, unchanged, which put "
            f"{counted(reads.total, 'character')} of copies into the context.",
            evidence=reads.events,
            chain=[Cause(reads.events[3], f"{source} was read again while it was still in the context.")],
            waste=Waste(start=step.output, tokens_each=tokens_in(reads.total)),
            tool=step.tool,
            fix=f"Have the agent search {source} or read a range of it. "
            + run.profile.fix(
                "repeated_read", "Answer a repeated read with a note that nothing has changed."
            ),
        )


def _content(read: Step) -> str:
    return read.output.sha256 or read.output.text
