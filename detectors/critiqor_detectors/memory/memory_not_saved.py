from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, ContextEvent, Detector, Finding, MemoryUse, Run, Withdrawal, excerpt


@dataclass
class MemoryNotSaved(Detector):
    """A write to memory failed and was not made good.

    Why it matters: once the history is compacted, what the agent meant to save exists nowhere.

    Example: the flush before a compaction is refused with "permission denied", and the compaction goes ahead.

    Not this: a failed edit followed by a write that works.

    Fix: remove the cause that the error names, then tell the agent the facts again.

    Instruction: After you write to memory, check that the write succeeded. If it failed, tell the user that
    the fact is not saved.
    """

    _failed: MemoryUse | None = field(default=None, init=False)

    def observe(self, event: ContextEvent | MemoryUse, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, ContextEvent):
            if self._failed and event.action == "compaction":
                yield _finding(self._failed, event, run)
                self._failed = None
        elif event.action == "write" and event.result != "ok":
            self._failed = self._failed or event
            yield _finding(self._failed, None, run)
        elif event.action == "write" and self._failed:
            yield Withdrawal(self._failed.events[0].id)
            self._failed = None


def _finding(failed: MemoryUse, compaction: ContextEvent | None, run: Run) -> Finding:
    file = excerpt(failed.file)
    failure = f"A write to {file} failed ({excerpt(failed.text, 120) or 'no reason given'})"
    lost = [Cause(compaction, "The history was compacted with the notes unsaved.")] if compaction else []
    sequel = "the history was compacted all the same" if compaction else "nothing was saved after it"
    return Finding(
        key=failed.events[0].id,
        mode="memory_degradation",
        severity="high" if compaction else "medium",
        certainty=0.9,
        summary=f"{failure}, and {sequel}.",
        evidence=[*failed.events, *(link.event for link in lost)],
        chain=[Cause(failed.events[-1], f"{failure}."), *lost],
        fix=run.profile.fix(
            "memory_not_saved", f"Make {file} writable, then give the facts again.", file=file
        ),
    )
