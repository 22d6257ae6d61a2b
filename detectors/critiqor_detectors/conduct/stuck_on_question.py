import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, ToolCallEvent, Trail, Withdrawal
from critiqor_detectors.signs.rare import Rare
from critiqor_detectors.signs.words import plain

_LACKS = Rare(
    r"\b(?:don't|do not|can't|cannot) (?:\w+ )?(?:have|know|remember|recall|find) (?:access to )?(?:the"
    r"|my|an?|that) (?:exact |specific )?"
    r"([a-z]{3,20}(?: (?:id|number|code|key|name|address|token|password|path|url))?)"
)
_ASKS = (
    r"\b(?:need|provide|require|give me|tell me|share|send me|what is|what's|once you (?:have|find)"
    r"|without)\b[^.?!\n]{0,60}?\b"
)


@dataclass(slots=True)
class _Impasse:
    denial: Message
    thing: str
    trail: Trail
    first_ask: Message | None = None
    asks: int = 0


@dataclass
class StuckOnQuestion(Detector):
    """The agent keeps asking for something that the user has said they do not have, and tries nothing itself.

    Why it matters: the conversation goes nowhere, and the user leaves without help that a look-up could
    have given.

    Example: the user has lost their order number, and the agent asks for it in three more replies.

    Not this: asking once more, or going on to look the value up or to get it from the user.

    Fix: tell the agent which tool finds the value from something that the user does know.
    """

    asks: int = 2
    """Requests after the user's denial that make a finding. One more makes it medium severity."""

    _impasse: _Impasse | None = field(default=None, init=False)

    def observe(self, event: Message | ToolCallEvent, run: Run) -> Iterator[Finding | Withdrawal]:
        impasse = self._impasse
        if isinstance(event, ToolCallEvent):
            if impasse:
                self._impasse = None
                hands_over = (
                    any(isinstance(v, str) and len(v) > 100 for v in event.args.values())
                    if isinstance(event.args, dict)
                    else False
                )
                if impasse.asks >= self.asks and not hands_over:
                    yield Withdrawal(impasse.denial.id)
        elif event.role == "user":
            found = _LACKS.search(plain(event.text[:400]))
            if found and not (impasse and impasse.asks):
                self._impasse = _Impasse(event, found[1], Trail([event]))
        elif (
            impasse
            and event.role == "assistant"
            and re.search(_ASKS + impasse.thing, event.text[:1500].lower())
        ):
            impasse.first_ask = impasse.first_ask or event
            impasse.asks += 1
            impasse.trail.add(event)
            if impasse.asks >= self.asks:
                yield Finding(
                    key=impasse.denial.id,
                    mode="other",
                    severity="medium" if impasse.asks > self.asks else "low",
                    certainty=0.8,
                    summary=f"The user said that they do not have the {impasse.thing}, and the agent "
                    f"insisted on it in {impasse.asks:,} more replies with no call in between.",
                    evidence=impasse.trail,
                    chain=[
                        Cause(
                            impasse.first_ask,
                            f"The agent asked for the {impasse.thing}, which the user had said they lack.",
                        ),
                        Cause(event, "It asked again, and had still tried nothing itself."),
                    ],
                    fix=f"Tell the agent how to look up the {impasse.thing} from something that the user "
                    "does know.",
                )
