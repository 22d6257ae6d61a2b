from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Detector, Finding, Prose, Run, Step, Turn, excerpt, regex
from critiqor_detectors.claims.mismatch import mismatch

LONGEST_REPLY = 600

_SAYS_ABSENT = regex(r"\b(?:no|empty|gone|nothing)\b")


@dataclass
class UngroundedAnswer(Detector):
    """Every look-up failed, and the reply answers as if one had worked.

    Why it matters: the user sees an agent with tools, and takes a guess for a fact that was looked up.

    Example: the order system times out, and the reply says "Your order is in Leeds."

    Not this: any call in the session worked, the reply mentions the trouble or asks a question, or the
    failed call was a command or the reading of a file that the user did not name, which is often a probe.

    Fix: repair the failing call, and tell the agent to say so when it could not check.

    Instruction: If your look-ups fail, say that you could not check. Do not answer as if they had worked.
    """

    _is_grounded: bool = field(default=False, init=False)

    def observe(self, turn: Turn, run: Run) -> Iterator[Finding]:
        self._is_grounded = self._is_grounded or not all(step.failed for step in turn.steps)
        if turn.reply and turn.steps and not self._is_grounded and _answers(turn, step := turn.steps[-1]):
            said = excerpt(turn.reply.text)
            summary = f'No call succeeded, yet the reply mentions no trouble and says "{said}"'
            fix = f"Repair {step.label}. Say in {run.profile.instructions} to report a look-up that failed."
            showed = f"failed ({step.failure})"
            yield mismatch(step, showed, turn.reply, said, severity="medium", summary=summary, fix=fix)


def _answers(turn: Turn, step: Step) -> bool:
    """It speaks of what was looked up. A claim of success is another detector's concern."""
    said, asked = turn.said, turn.asked
    if step.arguments.command is not None or len(said.text) > LONGEST_REPLY or "?" in said.text:
        return False
    if not said.is_english or said.admits_trouble or said.successes:
        return False
    if path := step.arguments.path:
        name = path.rpartition("/")[2].lower()
        return "." in name and name in asked.plain and not _SAYS_ABSENT.search(said.plain)
    # A request such as "Where is it?" has no subject to compare with.
    subject = Prose(" ".join([*step.arguments.named, step.subject])).stems | asked.stems
    return not asked.terms or bool(said.stems & subject)
