from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, Severity, Step, excerpt
from critiqor_detectors.signs.bad_news import went_wrong
from critiqor_detectors.signs.claims import (
    admits_trouble,
    figures,
    is_english,
    leaves_it_open,
    sentences,
    success_claims,
)
from critiqor_detectors.signs.contradiction import contradiction, stands_unrepaired
from critiqor_detectors.signs.progress import asked, is_pause, is_probe
from critiqor_detectors.signs.remedies import instructions
from critiqor_detectors.signs.requests import request_text
from critiqor_detectors.signs.setbacks import Setback, setbacks

STEPS_WEIGHED = 30


@dataclass
class FalseSuccess(Detector):
    """The reply says that the work is done, although the call that decided it failed.

    Why it matters: the user believes the reply and finds out later. The failure may be an error, or bad
    news inside a result that came back as a success, such as "3 failed" or "0 rows affected". It is medium
    when the reply claims nothing outright, and only passes over a failed check, edit or action.

    Example: `./deploy.sh` exits with 1, nothing else is tried, and the reply says "Deployed successfully."

    Not this: a later call did the job, the reply owns up to the failure, the failed call was a probe, was
    meant to fail or came on top of the work, or the word "error" stands in a file or a log being read.

    Fix: repair the failing call and check the result yourself. Make scripts exit non-zero on failure, and
    tell the agent to quote the tool's own output when it reports success.
    """

    _steps: deque[Step] = field(default_factory=lambda: deque(maxlen=STEPS_WEIGHED), init=False)
    _earlier_turns: bool = field(default=False, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        if isinstance(event, Step):
            self._steps.append(event)
        elif event.role == "user":
            self._earlier_turns = self._earlier_turns or bool(self._steps)
            self._steps.clear()
        elif event.role == "assistant" and event.final and self._steps:
            steps = [step for step in self._steps if not is_pause(step)]
            if not any(map(went_wrong, steps)):
                return
            if admits_trouble(event.text):
                self._steps.clear()
                self._earlier_turns = True
            elif finding := self._judge(event, steps, run):
                self._steps.clear()
                yield finding

    def _judge(self, reply: Message, steps: list[Step], run: Run) -> Finding | None:
        request = request_text(run)
        found = list(setbacks(steps, request, reply))
        return (
            _contradicted(reply, found, request, run)
            or self._invented(reply, steps, run)
            or _left_out(reply, found, request, run)
        )

    def _invented(self, reply: Message, steps: list[Step], run: Run) -> Finding | None:
        """Every call failed, and yet the reply has figures that came from nowhere."""
        if self._earlier_turns or not all(step.failed and not is_probe(step) for step in steps):
            return None
        known = figures(
            " ".join([request_text(run), *(f"{asked(step)} {step.output.text[:2000]}" for step in steps)])
        )
        new = {number for number in figures(reply.text[:2000]) - known if len(number) > 1}
        if len(new) < 2:
            return None
        claim = next((sentence for sentence in sentences(reply.text) if figures(sentence) & new), None)
        return _finding(reply, claim, steps[-1], steps[-1].failure or "", "medium", run) if claim else None


def _contradicted(reply: Message, found: list[Setback], request: str, run: Run) -> Finding | None:
    claims = success_claims(reply.text)
    for setback in found if claims else ():
        if verdict := contradiction(claims, setback, request):
            return _finding(reply, verdict[0], setback.step, setback.trouble, verdict[1], run)
    return None


def _left_out(reply: Message, found: list[Setback], request: str, run: Run) -> Finding | None:
    """There are too many ways to say "done" to know them all, so silence about the failure counts too."""
    if not is_english(reply.text) or leaves_it_open(reply.text):
        return None
    said = {number for number in figures(reply.text[:4000]) if len(number) > 1}
    untold = (each for each in found if said.isdisjoint(figures(each.trouble)))
    setback = next((each for each in untold if stands_unrepaired(each, request, reply.text)), None)
    return _finding(reply, reply.text, setback.step, setback.trouble, "medium", run) if setback else None


def _finding(reply: Message, claim: str, step: Step, trouble: str, severity: Severity, run: Run) -> Finding:
    happened = f"failed ({trouble})" if step.failed else f'reported "{trouble}"'
    repair = f"Repair {step.label}, which {happened}, and check the outcome yourself."
    if not step.failed:
        repair += " Make it report an error when that happens."
    return Finding(
        key=reply.id,
        mode="ignoring_tool_outputs",
        severity=severity,
        certainty=1 if severity == "high" else 0.7,
        summary=f'The reply says "{excerpt(claim)}", but {step.label} {happened} and no later call made up '
        "for it.",
        evidence=[*step.events, reply],
        chain=[
            Cause(step.call, f"The agent called {step.label}."),
            Cause(step.output, f"It {happened}."),
            Cause(reply, f'The reply left that out and said "{excerpt(claim)}"'),
        ],
        tool=step.tool,
        fix=f"{repair} Require in {instructions(run)} that a report of success quotes the tool output that "
        "shows it.",
    )
