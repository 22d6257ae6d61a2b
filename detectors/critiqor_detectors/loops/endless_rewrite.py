from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Recent, Run, Series, Step, code, excerpt
from critiqor_detectors.loops.limits import turn_limit

MOST_PATHS = 50


@dataclass
class EndlessRewrite(Detector):
    """One file is overwritten again and again, with nothing run or read in between.

    Why it matters: every body is new, so nothing looks like a repeat, but the agent has no way to tell a
    better draft from a worse one and no reason to stop.

    Example: `report.md` is written 15 times in one turn, and the user gets no answer.

    Not this: a few drafts, writes with tests or the user's feedback between them, appending, or a file that
    is built up piece by piece.

    Fix: say in the task what counts as finished, and cap the length of a turn.

    Instruction: After you write a file, run it or read it back before you write it again. Stop once it does
    what was asked.
    """

    drafts: int = 6
    """Overwrites that make a finding."""
    endless: int = 10
    """Overwrites that make it high severity."""

    _files: Recent[str, Series[Step]] = field(default_factory=lambda: Recent(MOST_PATHS), init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        if isinstance(event, Message) or "edit" not in event.kinds or not event.kinds <= {"edit", "setup"}:
            if event is run.request or (self._files and isinstance(event, Step) and not event.is_pause):
                self._files.clear()
            return
        write = event.actions[-1]
        if event.failed or not (write.paths and event.overwrites(write)):
            return
        drafts = self._files[write.paths[0]] = self._files.get(write.paths[0]) or Series()
        body, before = write.added or "", (drafts.latest.actions[-1].added or "") if drafts else None
        if body == before:
            return
        if before and body.startswith(before.rstrip()):
            drafts.clear()
        drafts.add(event)
        if drafts.count >= self.drafts:
            path = code(excerpt(write.paths[0]))
            yield Finding(
                key=drafts.key,
                mode="infinite_tool_loop",
                severity="high" if drafts.count >= self.endless else "medium",
                summary=f"{path} was written {drafts.count:,} times, each time with a new body, and nothing "
                "was run or read in between.",
                evidence=drafts.events,
                chain=[
                    Cause(drafts.first.call, f"The agent wrote {path}."),
                    Cause(event.call, "It went on replacing it, and checked no draft."),
                ],
                waste=drafts.waste,
                tool=event.tool,
                fix=f"Say in the task when {path} counts as finished, or give a check for it. "
                f"{turn_limit(run)}",
            )
