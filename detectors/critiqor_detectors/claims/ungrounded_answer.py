import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from critiqor.detector import Cause, Detector, Finding, Message, Run, Step, excerpt
from critiqor_detectors.signs.claims import admits_trouble, is_english, success_claims, topics
from critiqor_detectors.signs.progress import asked
from critiqor_detectors.signs.remedies import instructions
from critiqor_detectors.signs.requests import request_text
from critiqor_detectors.signs.words import terms

LONGEST_REPLY = 600


@dataclass
class UngroundedAnswer(Detector):
    """Every look-up failed, and the reply answers as if one had worked.

    Why it matters: the user sees an agent with tools, and takes a guess for a fact that was looked up.

    Example: the order system times out, and the reply says "Your order is in Leeds."

    Not this: any call in the session worked, the reply mentions the trouble or asks a question, or the
    failed call was a command or the reading of a file that the user did not name, which is often a probe.

    Fix: repair the failing call, and tell the agent to say so when it could not check.
    """

    _grounded: bool = field(default=False, init=False)
    _failed: Step | None = field(default=None, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        if self._grounded:
            return
        if isinstance(event, Step):
            self._grounded = not event.failed
            arguments = event.arguments
            is_wanted = arguments.path is None or (event.failed and _is_named(arguments.path, run))
            self._failed = event if arguments.command is None and is_wanted else None
        elif event.role == "user" or (event.role == "assistant" and event.final):
            step, self._failed = self._failed, None
            if step and event.role == "assistant" and _answers(event.text, step, request_text(run)):
                said = excerpt(event.text)
                yield Finding(
                    key=event.id,
                    mode="ignoring_tool_outputs",
                    severity="medium",
                    summary=f'No call succeeded, yet the reply mentions no trouble and says "{said}"',
                    evidence=[*step.events, event],
                    chain=[
                        Cause(step.output, f"{step.label} failed ({step.failure})."),
                        Cause(event, f'The reply left that out and said "{said}"'),
                    ],
                    tool=step.tool,
                    fix=f"Repair {step.label}. Say in {instructions(run)} to report a look-up that failed.",
                )


def _is_named(path: str, run: Run) -> bool:
    name = PurePath(path).name.lower()
    return "." in name and name in request_text(run)


def _answers(reply: str, step: Step, request: str) -> bool:
    """It speaks of what was looked up. A claim of success is another detector's concern."""
    if (
        len(reply) > LONGEST_REPLY
        or "?" in reply
        or not is_english(reply)
        or admits_trouble(reply)
        or success_claims(reply)
    ):
        return False
    if step.arguments.path:
        return not {"no", "empty", "gone", "nothing"} & set(re.findall(r"\w+", reply.lower()))
    names = " ".join(step.arguments.named)
    # A request such as "Where is it?" has no subject to compare with.
    return not terms(request) or bool(topics(reply) & topics(f"{names} {asked(step)} {request}"))
