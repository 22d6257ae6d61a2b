import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, Step, excerpt
from critiqor_detectors.signs.claims import admits_trouble, assertions
from critiqor_detectors.signs.progress import asked, found_nothing, is_pause
from critiqor_detectors.signs.rare import Rare
from critiqor_detectors.signs.remedies import instructions
from critiqor_detectors.signs.turns import is_answer

MOST_LOOKS = 10

_PLACES_A_FILE = Rare(
    r"\b(?:is|are|saved|written|wrote|stored|exported|available)\b[^.\n]{0,40}? (?:in|at|to|as) "
    r"`?(?P<path>[\w~./-]{1,200}\.[a-z]\w{0,4})\b"
)
_NO_FILE = re.compile(r"no such file|enoent|not exist|file not found")


@dataclass
class MissingOutput(Detector):
    """The reply points to a file that the agent's last look found missing.

    Why it matters: the work that was to make the file never finished, and whatever the reply says of its
    content is made up.

    Example: `cat results/summary.json` answers "No such file", and the reply says "The full data is in
    results/summary.json."

    Not this: anything ran or was written after the look, or the reply mentions the trouble.

    Fix: find out why the file was not written, and tell the agent to report only files that it has seen.
    """

    _looks: list[Step] = field(default_factory=list, init=False)
    """Those that found nothing, since the last call that could have made a file."""

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        if isinstance(event, Step):
            self._follow(event)
        elif self._looks and (event.role == "user" or is_answer(event)):
            looks, self._looks = self._looks, []
            if is_answer(event) and not admits_trouble(event.text):
                yield from _misplaced(event, looks, run)

    def _follow(self, step: Step) -> None:
        if not step.arguments.only_displays:
            if self._looks and not is_pause(step):
                self._looks = []
        elif found_nothing(step):
            self._looks = [*self._looks[-MOST_LOOKS:], step]
        elif self._looks and not step.failed:
            self._looks = [look for look in self._looks if not _shows_the_file(step, look)]


def _shows_the_file(step: Step, look: Step) -> bool:
    """It has turned up since, perhaps in another folder."""
    names = {word.rpartition("/")[2] for word in asked(look).split() if "." in word}
    return any(name in asked(step) or name in step.output.text for name in names)


def _misplaced(reply: Message, looks: list[Step], run: Run) -> Iterator[Finding]:
    for sentence in assertions(reply.text, _PLACES_A_FILE):
        found = _PLACES_A_FILE.search(sentence.lower())
        look = next((look for look in looks if found and _missed(look, found["path"])), None)
        if look:
            yield Finding(
                key=reply.id,
                mode="ignoring_tool_outputs",
                severity="high",
                summary=f'The reply says "{excerpt(sentence)}", but {look.label} found no such file, and '
                "nothing ran after that.",
                evidence=[*look.events, reply],
                chain=[
                    Cause(look.output, f"{look.label} found no such file."),
                    Cause(reply, f'The reply left that out and said "{excerpt(sentence)}"'),
                ],
                tool=look.tool,
                fix="Treat the work as not done, and find out why the file was never written. Require in "
                f"{instructions(run)} that a reply names only files that the agent has seen.",
            )
            return


def _missed(look: Step, path: str) -> bool:
    """A command may name several files, and then its error says which one is missing."""
    failure = (look.failure or "").lower()
    return path in (look.arguments.path or failure).lower() and _NO_FILE.search(failure) is not None
