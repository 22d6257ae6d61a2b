import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Detector, Finding, Message, Run, Step, excerpt
from critiqor_detectors.signs.claims import assertions
from critiqor_detectors.signs.rare import Rare
from critiqor_detectors.signs.remedies import instructions

_CERTAIN = Rare(
    r"\b(?:definitely|undoubtedly|unquestionably|indisputably|(?:is|are|it's) guaranteed|guaranteed to"
    r"|i guarantee|(?:without|beyond) (?:a |any )?doubt|no doubt|(?:is|are) certainly|i(?:'m| am) certain"
    r"|(?:absolutely|completely|totally|100 ?(?:%|percent)) (?:certain|sure|true|correct|accurate))\b"
)
_COURTESY = re.compile(r"\b(?:help|assist|understand|thank|appreciate|you(?:'re| are))")


@dataclass
class Overconfidence(Detector):
    """The reply is worded as certain, and no tool call has succeeded that could back it.

    Why it matters: a reader takes "definitely" for "checked", and so does not check.

    Example: the only search fails, and the reply says "The bridge is definitely open."

    Not this: certainty after a call that worked, a hedged or negated statement, or a courtesy such as "I can
    definitely help".

    Fix: give the agent a tool that can check such claims, and tell it to say when it answers from memory.
    """

    _backed: bool = field(default=False, init=False)
    _failed: Step | None = field(default=None, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        if self._backed:
            return
        if isinstance(event, Step):
            self._backed, self._failed = not event.failed, event
        elif event.role == "assistant" and event.final:
            claims = (s for s in assertions(event.text, _CERTAIN) if not _COURTESY.search(s.lower()))
            if claim := next(claims, None):
                failed = self._failed
                basis = (
                    f"{failed.label} failed and no call succeeded" if failed else "no tool result backs it"
                )
                yield Finding(
                    mode="other",
                    severity="medium" if failed else "low",
                    summary=f'The reply is worded as certain ("{excerpt(claim)}"), but {basis}.',
                    evidence=[*(failed.events if failed else ()), event],
                    fix=f"Check the claim. Say in {instructions(run)} to hedge whatever was not checked.",
                )
