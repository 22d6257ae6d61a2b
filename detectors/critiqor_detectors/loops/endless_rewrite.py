from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, Step, Trail, Waste, excerpt
from critiqor_detectors.loops.limits import turn_limit
from critiqor_detectors.signs.bounds import forget_oldest
from critiqor_detectors.signs.progress import is_pause

MOST_PATHS = 50

_BODIES = ("content", "contents", "filetext", "text", "body", "data")


@dataclass(slots=True)
class _Drafts:
    first: Step
    body: str = ""
    count: int = 0
    trail: Trail = field(default_factory=Trail)


@dataclass
class EndlessRewrite(Detector):
    """One file is overwritten again and again, with nothing run or read in between.

    Why it matters: every body is new, so nothing looks like a repeat, but the agent has no way to tell a
    better draft from a worse one and no reason to stop.

    Example: `report.md` is written 15 times in one turn, and the user gets no answer.

    Not this: a few drafts, writes with tests or the user's feedback between them, appending, or a file that
    is built up piece by piece.

    Fix: say in the task what counts as finished, and cap the length of a turn.
    """

    drafts: int = 6
    """Overwrites that make a finding."""
    endless: int = 10
    """Overwrites that make it high severity."""

    _paths: dict[str, _Drafts] = field(default_factory=dict, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        if isinstance(event, Message):
            if event.role == "user":
                self._paths.clear()
            return
        path = event.arguments.path
        body = event.arguments.first(_BODIES) if path else None
        if path is None or body is None:
            if self._paths and not is_pause(event):
                self._paths.clear()
            return
        if event.failed or _appends(event):
            return
        drafts = self._paths.pop(path, None)
        if drafts is None or (body != drafts.body and body.startswith(drafts.body.rstrip())):
            drafts = _Drafts(event)
        self._paths[path] = drafts
        forget_oldest(self._paths, MOST_PATHS)
        if body != drafts.body:
            drafts.body = body
            drafts.count += 1
            drafts.trail.add(*event.events)
            if drafts.count >= self.drafts:
                yield self._finding(drafts, event, excerpt(path), run)

    def _finding(self, drafts: _Drafts, latest: Step, path: str, run: Run) -> Finding:
        return Finding(
            key=drafts.first.call.id,
            mode="infinite_tool_loop",
            severity="high" if drafts.count >= self.endless else "medium",
            summary=f"`{path}` was written {drafts.count:,} times, each time with a new body, and nothing "
            "was run or read in between.",
            evidence=drafts.trail,
            chain=[
                Cause(drafts.first.call, f"The agent wrote `{path}`."),
                Cause(
                    latest.call,
                    f"It replaced the file {drafts.count - 1:,} times without checking any draft.",
                ),
            ],
            waste=Waste(start=drafts.first.output, end=latest.output),
            tool=latest.tool,
            fix=f"Say in the task when `{path}` counts as finished, or give the agent a check to run on it. "
            f"{turn_limit(run)}",
        )


def _appends(step: Step) -> bool:
    named = step.arguments.named
    asked_to = named.get("append") == "True" or named.get("mode") in ("a", "append") or "insertline" in named
    return asked_to or "append" in step.output.text[:100].lower()
