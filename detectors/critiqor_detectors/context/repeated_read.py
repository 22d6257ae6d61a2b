from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Finding,
    Run,
    Step,
    Trail,
    Waste,
    counted,
    excerpt,
)
from critiqor_detectors.signs.bounds import forget_oldest
from critiqor_detectors.signs.calls import argument, command_of, path_of, writes
from critiqor_detectors.signs.context import size_of, tokens_in

SMALLEST = 2000
HARMFUL_SIZE = 80_000
MOST_SOURCES = 200


@dataclass(slots=True)
class _Copies:
    content: int
    outputs: Trail
    count: int = 0


@dataclass
class RepeatedRead(Detector):
    """An unchanged file or page is read in full again and again.

    Why it matters: the earlier copies are still in the context, so each read only makes every later model
    call dearer.

    Example: a 30,000-character file is read five times with no edit between.

    Not this: a read after an edit or a compaction, another part of the file, or a small file.

    Fix: have the agent search or read a range.
    """

    copies: int = 3
    """How many identical reads."""
    characters: int = 24_000
    """How much the extra copies must add up to."""

    _sources: dict[str, _Copies] = field(default_factory=dict, init=False)

    def observe(self, event: ContextEvent | Step, run: Run) -> Iterator[Finding]:
        if not isinstance(event, Step):
            if event.action != "prompt":
                self._sources.clear()
            return
        size = size_of(event.output)
        if writes(event):
            self._sources.pop(path_of(event), None)
        elif size >= SMALLEST and (source := _source(event)) and not event.failed:
            content = hash(event.output.sha256 or event.output.text)
            copies = self._sources.pop(source, None)
            if copies is None or copies.content != content:
                copies = _Copies(content, Trail(keep=3))
            self._sources[source] = copies
            forget_oldest(self._sources, MOST_SOURCES)
            copies.outputs.add(event.output)
            copies.count += 1
            if copies.count >= self.copies and size * (copies.count - 1) >= self.characters:
                yield _finding(event, excerpt(source), copies, run)


def _source(step: Step) -> str:
    command = command_of(step)
    printed = command.removeprefix("cat ") if command.startswith("cat ") else ""
    return (path_of(step) or argument(step, "url") or printed)[:1000]


def _finding(step: Step, source: str, copies: _Copies, run: Run) -> Finding:
    extra = size_of(step.output) * (copies.count - 1)
    return Finding(
        key=copies.outputs[0].id,
        mode="context_pollution",
        severity="medium" if extra >= HARMFUL_SIZE else "low",
        summary=(
            f"`{step.tool}` read {source} {copies.count} times, unchanged, which put "
            f"{counted(extra, 'character')} of copies into the context."
        ),
        evidence=copies.outputs,
        chain=[
            Cause(
                copies.outputs[1], f"{source} was read again while the first copy was still in the context."
            )
        ],
        waste=Waste(start=step.output, tokens_each=tokens_in(extra)),
        tool=step.tool,
        fix=f"Have the agent search {source} or read a range of it. "
        + run.profile.fix(
            "repeated_read", ("Answer a repeated read with a note that the content is unchanged.")
        ),
    )
