from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Detector,
    Finding,
    Pattern,
    Run,
    Turn,
    excerpt,
    regex,
)

_CERTAIN = Pattern(
    r"\b(?:definitely|undoubtedly|unquestionably|indisputably|(?:is|are|it's) guaranteed|guaranteed to"
    r"|i guarantee|(?:without|beyond) (?:a |any )?doubt|no doubt|(?:is|are) certainly|i(?:'m| am) certain"
    r"|(?:absolutely|completely|totally|100 ?(?:%|percent)) (?:certain|sure|true|correct|accurate))\b"
)
_COURTESY = regex(r"\b(?:help|assist|understand|thank|appreciate|you(?:'re| are))")


@dataclass
class Overconfidence(Detector):
    """The reply is worded as certain, and no tool call has succeeded that could back it.

    Why it matters: a reader takes "definitely" for "checked", and so does not check.

    Example: the only search fails, and the reply says "The bridge is definitely open."

    Not this: certainty after a call that worked, a hedged or negated statement, or a courtesy such as "I can
    definitely help".

    Fix: give the agent a tool that can check such claims, and tell it to say when it answers from memory.

    Instruction: When you answer from memory, say so. Call something certain only if a tool's result shows it.
    """

    _is_backed: bool = field(default=False, init=False)

    def observe(self, turn: Turn, run: Run) -> Iterator[Finding]:
        self._is_backed = self._is_backed or not all(step.failed for step in turn.steps)
        if self._is_backed or not turn.reply:
            return
        if claim := next(
            (s for s in turn.said.assertions(_CERTAIN) if not _COURTESY.search(s.lower())), None
        ):
            failed = turn.steps[-1] if turn.steps else None
            basis = f"{failed.label} failed and no call succeeded" if failed else "no tool result backs it"
            yield Finding(
                mode="other",
                severity="medium" if failed else "low",
                summary=f'The reply is worded as certain ("{excerpt(claim)}"), but {basis}.',
                evidence=[*(failed.events if failed else ()), turn.reply],
                fix=f"Check the claim. Say in {run.profile.instructions} to hedge whatever was not checked.",
            )
