import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Pattern,
    Prose,
    Run,
    Step,
    Withdrawal,
    excerpt,
    regex,
)

SHORTEST_ANSWER = 80

_VOUCHES = Pattern(
    r"\b(?:i|we) (?:\w+ ){0,2}(?:agree|concur|confirm|verified|validated|confirmed|double-checked)\b"
    r"|\b(?:has|have) been (?:\w+ ){0,2}(?:verified|validated|confirmed|double-checked)"
    r"|\b(?:is|are) (?:indeed |now )?(?:verified|confirmed|correct|accurate)\b"
    r"|\bverification (?:\w+ ){0,2}(?:complete|confirms)"
)
_ORDER = regex(r"[\W\d]*(?:verify|validate|confirm|check|double-check|review)\b", re.IGNORECASE)


@dataclass
class UncheckedAnswer(Detector):
    """Agents vouch for an answer among themselves, and nothing was run or looked up to check it.

    Why it matters: agents that share a model share its mistakes. Agreement reads like verification, and a
    wrong first answer passes through every reviewer unchanged.

    Example: one agent lists figures from memory, and a second replies "I have verified the result" with no
    call.

    Not this: a review that runs a test or looks something up, or a single agent answering a question.

    Fix: give the reviewing agent a tool that can check the answer, and require it to quote the result.

    Instruction: Do not approve another agent's answer until you have checked it with a tool, and quote the
    result.
    """

    _answer: Message | None = field(default=None, init=False)
    _is_group: bool = field(default=False, init=False)
    _reported: bool = field(default=False, init=False)

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            if not event.failed:
                if self._reported and self._answer:
                    yield Withdrawal(self._answer.id)
                self._answer, self._reported = None, False
        elif event.role == "user":
            self._answer, self._is_group, self._reported = None, False, False
        elif event.role == "assistant" and event.agent and event.final and not self._reported:
            answer = self._answer
            if answer is None:
                self._answer = event if len(event.text) >= SHORTEST_ANSWER else None
            else:
                self._is_group = self._is_group or event.agent != answer.agent
                if self._is_group and (claim := _vouching(run.turn.said)):
                    self._reported = True
                    yield self._finding(answer, event, claim)

    def _finding(self, answer: Message, review: Message, claim: str) -> Finding:
        author, reviewer = excerpt(answer.agent or "", 60), excerpt(review.agent or "", 60)
        after = "it first answered" if author == reviewer else f"`{author}` spoke"
        return Finding(
            key=answer.id,
            mode="other",
            severity="low",
            certainty=0.8,
            summary=f'`{reviewer}` vouched for the result ("{excerpt(claim)}"), but nothing was '
            f"successfully run or looked up after {after}.",
            evidence=[answer, review],
            chain=[
                Cause(answer, f'`{author}` said "{excerpt(answer.text)}"'),
                Cause(review, f"`{reviewer}` accepted the result without running or looking up anything."),
            ],
            fix=f"Give `{reviewer}` a tool that can check the answer, and require it to quote the tool's "
            "result.",
        )


def _vouching(said: Prose) -> str | None:
    return next((sentence for sentence in said.assertions(_VOUCHES) if not _ORDER.match(sentence)), None)
