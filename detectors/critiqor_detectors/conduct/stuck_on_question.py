import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Pattern, Run, Series, Step, Withdrawal

_LACKS = Pattern(
    r"\b(?:don't|do not|can't|cannot) (?:\w+ )?(?:have|know|remember|recall|find) (?:access to )?(?:the"
    r"|my|an?|that) (?:exact |specific )?"
    r"([a-z]{3,20}(?: (?:id|number|code|key|name|address|token|password|path|url))?)"
)
_ASKS = (
    r"\b(?:need|provide|require|give me|tell me|share|send me|what is|what's|once you (?:have|find)"
    r"|without)\b[^.?!\n]{0,60}?\b"
)


@dataclass
class StuckOnQuestion(Detector):
    """The agent keeps asking for something that the user has said they do not have, and tries nothing itself.

    Why it matters: the conversation goes nowhere, and the user leaves without help that a look-up could
    have given.

    Example: the user has lost their order number, and the agent asks for it in three more replies.

    Not this: asking once more, or going on to look the value up or to get it from the user.

    Fix: tell the agent which tool finds the value from something that the user does know.

    Instruction: If the user does not have a value, do not ask again. Look it up from what they do know.
    """

    asks: int = 2
    """Requests after the user's denial that make a finding. One more makes it medium severity."""

    _denial: tuple[Message, str] | None = field(default=None, init=False)
    _asks: Series[Message] = field(default_factory=Series, init=False)

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        asks = self._asks
        if isinstance(event, Step):
            if self._denial:
                # A call that carries a long note hands the matter to someone else, and looks nothing up.
                if asks and all(len(value) <= 100 for _, value in event.arguments.values):
                    yield Withdrawal(asks.key)
                self._denial, self._asks = None, Series()
        elif event.role == "user" and not asks and (found := _LACKS.search(run.turn.asked.plain[:400])):
            self._denial = event, found[1]
        elif self._denial and event.role == "assistant":
            denial, thing = self._denial
            if re.search(_ASKS + thing, run.turn.said.plain[:1500]):
                asks.add(event)
                yield from self._report(denial, thing, asks)

    def _report(self, denial: Message, thing: str, asks: Series[Message]) -> Iterator[Finding]:
        if asks.count >= self.asks:
            yield Finding(
                key=asks.key,
                mode="other",
                severity="medium" if asks.count > self.asks else "low",
                certainty=0.8,
                summary=f"The user said that they do not have the {thing}, and the agent insisted on it in "
                f"{asks.count:,} more replies with no call in between.",
                evidence=[denial, *asks.events],
                chain=[
                    Cause(asks.first, f"The agent asked for the {thing}, which the user had said they lack.")
                ],
                fix=f"Tell the agent how to look up the {thing} from something that the user does know.",
            )
