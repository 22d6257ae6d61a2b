from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Run, Series, Step, Withdrawal, regex

_BLANK = regex(
    r"(?:[(\[<]?(?:(?:tool returned )?no (?:output|content|result|text)|empty|null|none|undefined"
    r"|\w+ completed with no output)\.?[)\]>]?)?"
)
_PLACEHOLDER = regex(
    r"[(\[<](?:see attached \w+|object object|[\w ]{0,30}(?:result|output) (?:is )?(?:missing|omitted"
    r"|unavailable)[\w ]{0,40})[)\]>]|no result provided|(?:\[\w+\] )?missing tool result\b.*"
)
_ALWAYS_PRINTS = regex(
    r"(?:pwd|date|whoami|hostname|uname|uptime|id|df|free|ps|wc|echo \W?\w+|ls -\w{0,5}[la]\w{0,5}"
    r"|git (?:log$|status$)|\S+ --version)\b"
)
_USUALLY_PRINTS = ("cat", "ls", "head", "tail", "curl")
_DIVERTS = regex(r"(?<!2)>|\|| -[oO]\b|&$")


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

    _blank: Series[Step] = field(default_factory=Series, init=False)
    """`total` counts each twice, and once if it may just have had nothing to print."""

    def observe(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        blank, weight = self._blank, _suspicion(step)
        if weight is None and blank and bool(step.arguments.command) == bool(blank.first.arguments.command):
            if blank.total < 2 * self.blanks:
                yield Withdrawal(blank.key)
            blank.clear()
        elif weight:
            blank.add(step, weight)
            if blank.total >= 2 * (self.blanks - 1):
                yield Finding(
                    key=blank.key,
                    mode="ignoring_tool_outputs",
                    severity="high" if blank.total >= 2 * self.blanks else "medium",
                    summary=f"{blank.count:,} calls that should have printed something came back empty "
                    f"or as a placeholder, starting with {blank.first.label}.",
                    evidence=blank.events,
                    chain=[Cause(blank.first.output, f"{blank.first.label} came back without its output.")],
                    waste=blank.waste,
                    tool=step.tool,
                    fix=f"The output of `{step.tool}` is not reaching the model. "
                    + run.profile.fix("empty_results", "Check that the runtime passes it back."),
                )


def _suspicion(step: Step) -> int | None:
    """How sure it is that output went missing, from 0 to 2. None if there was output."""
    output = step.output
    if output.sha256:
        return 0  # it was not recorded, which says nothing of what the model saw
    if len(output.text) > 200 or output.attachments:
        return None
    text = output.text.strip().lower()
    if not _BLANK.fullmatch(text):
        return 2 if _PLACEHOLDER.fullmatch(text) else None
    if step.failed or output.status == "running" or _DIVERTS.search(step.subject.strip()):
        return 0
    if any(_ALWAYS_PRINTS.match(" ".join(action.words)) for action in step.actions):
        return 2
    return any(action.program in _USUALLY_PRINTS for action in step.actions)
