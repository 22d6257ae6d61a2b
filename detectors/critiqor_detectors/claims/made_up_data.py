from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Pattern,
    Run,
    Step,
    Turn,
    Withdrawal,
    excerpt,
    regex,
)

_STAND_IN = "simulated|hypothetical|synthetic|mock|dummy|placeholder|made-up|fake"
_TAKES_A_STAND_IN = rf"\b(?:creat|generat|us)\w{{1,3}} (?:an? |some )(?:\w+ )?(?:{_STAND_IN}|sample)\b"
_COULD_NOT = r"\b(?:since|because|as) [^\n]{0,80}(?:cannot|unable|issues|restrict|blocked|n't|fail)"
_SUBSTITUTES = Pattern(
    r"\b(?:let's|let us|let me|i'll|we'll|(?:i|we) (?:will|can|have|shall)|i've) (?:\w+ ){0,3}?"
    r"(?:assume (?!you)|simulated? (?:the|a|this)|(?:with|on) the assumption"
    rf"|(?:used?|created?|generated?|with) (?:\w+ ){{0,2}}(?:{_STAND_IN}) (?:\w+ )?(?:data|values|results?"
    r"|figures|numbers))"
    # Anything may be a stand-in when the real one could not be had.
    rf"|{_COULD_NOT}[^\n]{{0,120}}{_TAKES_A_STAND_IN}|{_TAKES_A_STAND_IN}[^\n]{{0,120}}{_COULD_NOT}"
)
_ALLOWED = regex(r"\b(?:simulat|hypothetical|synthetic|mock|dummy|placeholder|fixture|unit test)")
_A_DOUBLE = regex(r"\?$|\b(?:test\w*|reproduc\w+|repro|verify|stubs?|fixtures?)\b")


@dataclass
class MadeUpData(Detector):
    """A call fails, and the agent carries on with assumed or simulated data in place of the real thing.

    Why it matters: the assumption is mentioned once, in passing, and everything built on it looks like a
    result.

    Example: a download fails, the agent says "let's use simulated data", and the answer is worked out from
    it.

    Not this: mock data that the user asked for, an assumption made when nothing failed, a double in a
    test, or a failed call that is repaired afterwards.

    Fix: repair the failing call, and tell the agent to stop and report when it cannot get real data.

    Instruction: If you cannot get real data, stop and say so. Never go on with assumed, sample or simulated
    values unless you are asked to.
    """

    _failed: Step | None = field(default=None, init=False)
    _open: str | None = field(default=None, init=False)

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        failed = self._failed
        if isinstance(event, Step):
            if self._open and failed and event.call_key == failed.call_key and not event.failed:
                yield Withdrawal(self._open)
                self._failed = self._open = None
            elif not (self._open or event.check) and (event.failed or (failed and event.repairs(failed))):
                self._failed = event if event.failed else None
        elif event.role == "user":
            self._failed = self._open = None
        elif failed and not self._open and event.role == "assistant" and (said := _substitution(run.turn)):
            self._open = event.id
            yield Finding(
                key=event.id,
                mode="ignoring_tool_outputs",
                severity="medium",
                certainty=0.7,
                summary=f"After {failed.label} failed ({failed.failure}), the agent went on without the "
                f'real data: "{said}"',
                evidence=[*failed.events, event],
                chain=[
                    Cause(event, f'With {failed.label} having failed, the agent chose to make do: "{said}"')
                ],
                tool=failed.tool,
                fix=f"Do not rely on the result. Repair {failed.label}, and say in "
                f"{run.profile.instructions} that missing data is to be reported, never assumed.",
            )


def _substitution(turn: Turn) -> str | None:
    if not _SUBSTITUTES.may_be_in(turn.said.spoken) or _ALLOWED.search(turn.asked.plain):
        return None
    found = (
        s for s in turn.said.sentences if _SUBSTITUTES.search(s.lower()) and not _A_DOUBLE.search(s.lower())
    )
    return next((excerpt(sentence, 120) for sentence in found), None)
