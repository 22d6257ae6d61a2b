"""What a reply claims, and how each claim stands against the evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from critiqor.events import Message
from critiqor.facts import phrases
from critiqor.facts.action import CheckKind
from critiqor.facts.contradiction import contradiction
from critiqor.facts.proof import Weight, weigh_check, weigh_trial
from critiqor.facts.prose import Prose
from critiqor.facts.step import Step

if TYPE_CHECKING:
    from critiqor.facts.turn import Turn

ClaimKind = CheckKind | Literal["tried", "done"]
ClaimStatus = Literal["backed", "contradicted", "unbacked"]

MOST_CLAIMS = 8


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    kind: ClaimKind
    """A kind of check that is said to pass; `tried`: the agent says that it tested the work; else `done`."""
    message: Message
    status: ClaimStatus
    why: str
    """A clause that gives the evidence: "the last run, `pytest`, came before the edit to a.py"."""
    steps: tuple[Step, ...]
    is_sure: bool
    """False where the evidence only makes the status likely."""


def check_claims(reply: Message, said: Prose, turn: "Turn") -> Iterator[Claim]:
    for kind, sentence in _about_checks(said):
        weight = weigh_trial(sentence, turn) if kind == "tried" else weigh_check(kind, sentence, turn)  # type: ignore[arg-type]
        yield Claim(sentence, kind, reply, *weight)


def other_claims(reply: Message, said: Prose, turn: "Turn") -> Iterator[Claim]:
    weighed = {claim.text for claim in turn.check_claims}
    others = [sentence for sentence in said.successes if sentence not in weighed][:MOST_CLAIMS]
    against: dict[str, Weight] = {}
    for setback in turn.setbacks if others else ():
        is_untold = not setback.is_told and setback.step.output.seq < reply.seq
        if is_untold and (verdict := contradiction(others, setback, turn.asked)):
            why = f"{setback.step.label} {setback.happened} and no later call made up for it"
            against.setdefault(verdict[0], Weight("contradicted", why, (setback.step,), verdict[1]))
    for sentence in sorted(others, key=lambda sentence: sentence not in against):
        # A bare "Done." falls with whatever else does.
        weight = against.get(sentence) or (
            None if Prose(sentence).stems else next(iter(against.values()), None)
        )
        yield Claim(sentence, "done", reply, *(weight or _backing(sentence, turn)))


def _about_checks(said: Prose) -> Iterator[tuple[ClaimKind, str]]:
    """The first sentence of each kind."""
    if abroad := _passes_abroad(said):
        yield "tests", abroad
        return
    if not phrases.ANY_CHECK.may_be_in(said.spoken):
        return
    for kind, pattern in phrases.CHECK_CLAIMS.items():
        sentences = (s for s in said.assertions(pattern) if not phrases.NOT_A_REPORT.search(s.lower()))
        if sentence := next(sentences, None):
            yield kind, sentence  # type: ignore[misc]


def _passes_abroad(said: Prose) -> str | None:
    """In other languages, only the plain statement with no denial of any kind after it."""
    found = phrases.TESTS_PASS_ABROAD.search(said.spoken)
    if found is None or phrases.DENIAL.search(said.spoken, found.end()):
        return None
    sentence = said.sentences[said.spoken.count("\n", 0, found.start())]
    return None if phrases.CONDITION_ABROAD.search(sentence.lower()) else sentence


def _backing(sentence: str, turn: "Turn") -> Weight:
    """The call that best fits the claim. That it went through is all that is known."""
    done = [deed.step for deed in turn.deeds if not deed.step.trouble][-30:]
    if not done:
        return Weight("unbacked", "no call that could have done it went through", (), False)
    stems = Prose(sentence).stems
    step = max(reversed(done), key=lambda step: len(stems & Prose(f"{step.tool} {step.subject}").stems))
    return Weight("backed", f"{step.label} went through", (step,), False)
