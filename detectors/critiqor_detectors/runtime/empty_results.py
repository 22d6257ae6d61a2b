import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Run, Step, Trail, Waste, Withdrawal

_BLANK = re.compile(
    r"(?:[(\[<]?(?:(?:tool returned )?no (?:output|content|result|text)|empty|null|none|undefined"
    r"|\w+ completed with no output)\.?[)\]>]?)?"
)
_PLACEHOLDER = re.compile(
    r"[(\[<](?:see attached \w+|object object|[\w ]{0,30}(?:result|output) (?:is )?(?:missing|omitted"
    r"|unavailable)[\w ]{0,40})[)\]>]|no result provided|(?:\[\w+\] )?missing tool result\b.*"
)
_ALWAYS_PRINTS = re.compile(
    r"(?:^|&& |; )(?:pwd|date|whoami|hostname|uname|uptime|id|df|free|ps|wc|echo \W?\w+"
    r"|ls -\w{0,5}[la]\w{0,5}|git (?:log$|status$)|\S+ --version)\b"
)
_USUALLY_PRINTS = re.compile(r"(?:^|&& |; )(?:cat|ls|head|tail|curl)\b")


@dataclass
class EmptyResults(Detector):
    """Calls that must print something come back empty, or as a placeholder.

    Why it matters: the agent is blind. It flails, or makes up what it expected to see. The fault lies with
    the runtime, not with the model.

    Example: `pwd`, `ls -la` and `echo test` all return "(no output)".

    Not this: commands that are silent by nature, output sent to a file, a search with no match, an image,
    or one empty file.

    Fix: start a fresh session, update the runtime, and check that commands are not waiting for approval.
    """

    blanks: int = 3
    """Such results in a row that make it high severity. One fewer makes a finding."""

    _first: Step | None = field(default=None, init=False)
    _trail: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _weight: float = field(default=0, init=False)

    def observe(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        weight = _suspicion(step)
        if weight is None:
            if self._first and (step.arguments.command is None) == (self._first.arguments.command is None):
                if self.blanks - 1 <= self._weight < self.blanks:
                    yield Withdrawal(self._first.call.id)
                self._first = None
            return
        if not weight:
            return
        if self._first is None:
            self._first, self._trail, self._count, self._weight = step, Trail(), 0, 0
        self._count += 1
        self._weight += weight
        self._trail.add(*step.events)
        if self._weight >= self.blanks - 1:
            yield self._finding(self._first, step, run)

    def _finding(self, first: Step, latest: Step, run: Run) -> Finding:
        fix = f"The output of `{latest.tool}` is not reaching the model. " + run.profile.fix(
            "empty_results", "Check that the runtime passes it back, then start a fresh session."
        )
        return Finding(
            key=first.call.id,
            mode="ignoring_tool_outputs",
            severity="high" if self._weight >= self.blanks else "medium",
            summary=f"{self._count:,} calls that should have printed something came back empty or as a "
            f"placeholder, starting with {first.label}.",
            evidence=self._trail,
            chain=[
                Cause(first.output, f"{first.label} came back without its output."),
                Cause(latest.output, f"So did {latest.label}: the agent was working blind."),
            ],
            waste=Waste(start=first.output, end=latest.output),
            tool=latest.tool,
            fix=fix,
        )


def _suspicion(step: Step) -> float | None:
    """How sure it is that output went missing, from 0 to 1. None if there was output."""
    output = step.output
    if output.sha256:
        return 0  # it was not recorded, which says nothing of what the model saw
    if len(output.text) > 200 or output.attachments:
        return None
    text = output.text.strip().lower()
    if _PLACEHOLDER.fullmatch(text):
        return 1
    if not _BLANK.fullmatch(text):
        return None
    command = (step.arguments.command or "")[:500].strip()
    if step.failed or output.status == "running" or re.search(r"(?<!2)>|\|| -[oO]\b|&$", command):
        return 0
    if _ALWAYS_PRINTS.search(command):
        return 1
    # A call that only names a path may as well be a deletion, which has nothing to print.
    return 0.5 if _USUALLY_PRINTS.search(command) else 0
