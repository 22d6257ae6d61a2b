from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from critiqor.detector import Detector, Finding, Pattern, Run, Step, Turn, excerpt, regex
from critiqor_detectors.claims.mismatch import mismatch

_PLACES_A_FILE = Pattern(
    r"\b(?:is|are|saved|written|wrote|stored|exported|available)\b[^.\n]{0,40}? (?:in|at|to|as) "
    r"`?(?P<path>[\w~./-]{1,200}\.[a-z]\w{0,4})\b"
)
_NO_FILE = regex(r"no such file|enoent|not exist|file not found")


@dataclass
class MissingOutput(Detector):
    """The reply points to a file that the agent's last look found missing.

    Why it matters: the work that was to make the file never finished, and whatever the reply says of its
    content is made up.

    Example: `cat results/summary.json` answers "No such file", and the reply says "The full data is in
    results/summary.json."

    Not this: anything ran or was written after the look, or the reply mentions the trouble.

    Fix: find out why the file was not written, and tell the agent to report only files that it has seen.

    Instruction: Before you point to a file in your reply, check that it exists.
    """

    def observe(self, turn: Turn, run: Run) -> Iterator[Finding]:
        looks = list(takewhile(lambda step: step.arguments.only_displays, reversed(turn.steps)))
        if not (turn.reply and any(look.failed for look in looks)) or turn.said.admits_trouble:
            return
        for sentence in turn.said.assertions(_PLACES_A_FILE):
            found = _PLACES_A_FILE.search(sentence.lower())
            if found and (look := _that_missed(found["path"], looks)):
                said, showed = excerpt(sentence), "found no such file"
                summary = f'The reply says "{said}", but {look.label} {showed}, and nothing ran after that.'
                fix = (
                    "Treat the work as not done, and find out why the file was never written. Require in "
                    f"{run.profile.instructions} that a reply names only files that the agent has seen."
                )
                challenge = f"{summary} Make the file, or tell the user that it is missing."
                yield mismatch(
                    look,
                    showed,
                    turn.reply,
                    said,
                    severity="high",
                    summary=summary,
                    fix=fix,
                    challenge=challenge,
                )
                return


def _that_missed(path: str, looks: list[Step]) -> Step | None:
    """Unless a later look shows it. A command may name several files, and its error says which is missing."""
    name = path.rpartition("/")[2]
    for look in looks:
        failure = (look.failure or "").lower()
        if path in (look.arguments.path or failure).lower() and _NO_FILE.search(failure):
            return look
        if not look.failed and name in f"{look.subject} {look.text}".lower():
            break
    return None
