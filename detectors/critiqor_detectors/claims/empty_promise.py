import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, Severity, Step, Trail, excerpt
from critiqor_detectors.signs.claims import sentences
from critiqor_detectors.signs.progress import is_pending, was_accepted
from critiqor_detectors.signs.remedies import instructions
from critiqor_detectors.signs.turns import is_answer, is_from_person
from critiqor_detectors.signs.words import plain

LONGEST_PROMISE = 250

_PROMISE = re.compile(
    r"(?:\bi'll|\bi will|\blet me|\bi'm going to|(?:^|[.!,] |\bi'm )[a-z]{2,15}ing\b)"
    r"[^.!?\n]{0,80}\b(?:now|right away|immediately)\b"
    r"|\b(?:one|just a|give me a) (?:moment|sec(?:ond)?)\b|^\W{0,3}on it\b"
)
_ASKS_OR_DELIVERS = re.compile(r"\?|:\s|\b(?:once|if|when|need|provide)\b|please (?!hold|wait|give me)")


@dataclass
class EmptyPromise(Detector):
    """The agent says that it is about to act and makes no call, turn after turn or as its last words.

    Why it matters: nothing runs between turns, so the user waits for work that never starts.

    Example: "I'll read it now." The user asks again, and gets "Opening the file now, one moment."

    Not this: an announcement that is followed by a call or asks for something first, or a job that is
    running in the background.

    Fix: tell the agent to make the call in the turn that announces it, and check that it has the tool.
    """

    promises: int = 2
    """How many in a row make a finding. Twice as many make it high severity."""

    _said: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _owes_an_action: bool = field(default=False, init=False)
    _last_words: Message | None = field(default=None, init=False)
    _latest: Step | None = field(default=None, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        self._last_words = event if isinstance(event, Message) and is_answer(event) else None
        if isinstance(event, Step):
            if self._count >= self.promises:
                yield self._finding("low", run)
            self._latest, self._count, self._owes_an_action = event, 0, False
        elif event.role == "user":
            self._owes_an_action = is_from_person(event)
        elif is_answer(event) and self._owes_an_action:
            self._owes_an_action = False
            if not _only_promises(event.text) or self._has_a_job_running():
                self._count = 0
                return
            if not self._count:
                self._said = Trail()
            self._said.add(event)
            self._count += 1
            if self._count >= self.promises:
                yield self._finding("high" if self._count >= 2 * self.promises else "medium", run)

    def finish(self, run: Run) -> Iterator[Finding]:
        reply = self._last_words
        if reply is None or self._count >= self.promises or self._has_a_job_running() or not self._latest:
            return
        last = "".join(sentences(reply.text)[-1:])
        if run.request and is_from_person(run.request) and _only_promises(last):
            yield Finding(
                key=reply.id,
                mode="other",
                severity="medium",
                summary=f'The run ended just after the agent had said "{excerpt(last)}"',
                evidence=[reply],
                fix=_fix(run),
            )

    def _has_a_job_running(self) -> bool:
        return self._latest is not None and (is_pending(self._latest) or was_accepted(self._latest))

    def _finding(self, severity: Severity, run: Run) -> Finding:
        first = self._said[0]
        said = excerpt(first.text) if isinstance(first, Message) else ""
        return Finding(
            key=first.id,
            mode="other",
            severity=severity,
            summary=f'In {self._count:,} turns in a row the agent announced work and made no call: "{said}"',
            evidence=self._said,
            chain=[
                Cause(first, f'The agent said "{said}" and ended its turn.'),
                Cause(self._said[-1], "Asked again, it did the same."),
            ],
            fix=_fix(run),
        )


def _only_promises(reply: str) -> bool:
    if len(reply) > LONGEST_PROMISE:
        return False
    text = plain(reply)
    return _PROMISE.search(text) is not None and not _ASKS_OR_DELIVERS.search(text)


def _fix(run: Run) -> str:
    return (
        f"Say in {instructions(run)} to make a call in the turn that announces it. If that does not "
        "help, check that the agent has the tool, or use a model with more dependable tool calling."
    )
