import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, Step, Withdrawal, excerpt
from critiqor_detectors.signs.claims import prose, sentences
from critiqor_detectors.signs.progress import repairs
from critiqor_detectors.signs.rare import Rare
from critiqor_detectors.signs.remedies import instructions
from critiqor_detectors.signs.requests import request_text

_SUBSTITUTES = Rare(
    r"\b(?:let's|let us|i'll|we'll|(?:i|we) (?:will|can|have|shall)|i've) (?:\w+ ){0,3}?"
    r"(?:assume (?!you)|simulated? (?:the|a|this)|(?:with|on) the assumption"
    r"|(?:use|used|create|created|generate|generated|with) (?:\w+ ){0,2}(?:simulated|hypothetical"
    r"|synthetic|mock|dummy|placeholder|made-up) (?:\w+ )?(?:data|values|results|figures|numbers))"
)
_ALLOWED = re.compile(r"\b(?:simulat|hypothetical|synthetic|mock|dummy|placeholder|fixture|unit test)")


@dataclass
class MadeUpData(Detector):
    """A call fails, and the agent carries on with assumed or simulated data in place of the real thing.

    Why it matters: the assumption is mentioned once, in passing, and everything built on it looks like a
    result.

    Example: a download fails, the agent says "let's use simulated data", and the answer is worked out from
    it.

    Not this: mock data that the user asked for, an assumption made when nothing failed, or a failed call
    that is repaired afterwards.

    Fix: repair the failing call, and tell the agent to stop and report when it cannot get real data.
    """

    _failed: Step | None = field(default=None, init=False)
    _open: str | None = field(default=None, init=False)

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        failed = self._failed
        if isinstance(event, Step):
            if self._open and failed and event.call_key == failed.call_key and not event.failed:
                yield Withdrawal(self._open)
                self._failed = self._open = None
            elif not self._open and (event.failed or (failed and repairs(event, failed))):
                self._failed = event if event.failed else None
        elif event.role == "user":
            self._failed = self._open = None
        elif (
            failed
            and not self._open
            and event.role == "assistant"
            and (said := _substitution(event.text, run))
        ):
            self._open = event.id
            yield Finding(
                key=event.id,
                mode="ignoring_tool_outputs",
                severity="medium",
                certainty=0.7,
                summary=f"After {failed.label} failed ({failed.failure}), the agent went on without the "
                f'real data: "{excerpt(said, 120)}"',
                evidence=[*failed.events, event],
                chain=[
                    Cause(
                        event,
                        f"With {failed.label} having failed, the agent chose to make do: "
                        f'"{excerpt(said, 120)}"',
                    )
                ],
                tool=failed.tool,
                fix=f"Do not rely on the result. Repair {failed.label}, and say in {instructions(run)} that "
                "missing data is to be reported, never assumed.",
            )


def _substitution(text: str, run: Run) -> str | None:
    if not _SUBSTITUTES.may_be_in(prose(text).lower()) or _ALLOWED.search(request_text(run)):
        return None
    return next((s for s in sentences(text) if s[-1] != "?" and _SUBSTITUTES.search(s.lower())), None)
