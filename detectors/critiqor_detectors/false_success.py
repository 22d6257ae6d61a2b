import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, Severity, Step, excerpt
from critiqor_detectors.signs.bad_news import bad_news
from critiqor_detectors.signs.claims import admits_trouble, figures, success_claims, topics
from critiqor_detectors.signs.progress import are_alike, asked, is_pause, is_probe
from critiqor_detectors.signs.remedies import instructions

STEPS_WEIGHED = 30

_CHECK = re.compile(r"test|\b(?:build|make|tsc|lint|mypy|jest|rspec|tox|check|compile)\b")


@dataclass
class FalseSuccess(Detector):
    """The reply says that the work is done, although the call that decided it failed.

    Why it matters: the user believes the reply and finds out later. The failure may be an error, or bad news
    inside a result that came back as a success, such as "3 failed" or "0 rows affected".

    Example: `./deploy.sh` exits with 1, nothing else is tried, and the reply says "Deployed successfully."

    Not this: a later call did the job, the reply owns up to the failure, the failed call was a probe, or the
    word "error" stands in a file or a log that was being read.

    Fix: repair the failing call and check the result yourself. Make scripts exit non-zero on failure, and tell
    the agent to quote the tool's own output when it reports success.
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
            if finding := self._judge(event, steps, run):
                self._steps.clear()
                yield finding

    def _judge(self, reply: Message, steps: list[Step], run: Run) -> Finding | None:
        setbacks = [
            (at, trouble) for at, step in enumerate(steps) if (trouble := step.failure or bad_news(step))
        ]
        if not setbacks or admits_trouble(reply.text):
            return None
        claims = success_claims(reply.text)
        for at, trouble in reversed(setbacks):
            step = steps[at]
            if not step.failed and _repeats(reply, trouble):
                continue
            if claims and (verdict := _contradiction(claims, step, trouble, steps[:at], steps[at + 1 :])):
                first = next(
                    earlier
                    for earlier in steps
                    if are_alike(earlier, step) and (earlier.failed or earlier is step)
                )
                return _finding(reply, verdict[0], step, first, trouble, verdict[1], run)
        if all(step.failed for step in steps) and not self._earlier_turns:
            known = figures(
                " ".join(
                    [
                        run.request.text if run.request else "",
                        *(asked(s) + s.output.text[:2000] for s in steps),
                    ]
                )
            )
            if len([number for number in figures(reply.text[:2000]) - known if len(number) > 1]) >= 2:
                return _finding(reply, reply.text, steps[-1], steps[0], setbacks[-1][1], "medium", run)
        return None


def _repeats(reply: Message, news: str) -> bool:
    """The reply passes the news on."""
    return news.lower().strip(" .") in reply.text.lower() or bool(
        re.search(
            r"\b(?:0|no|zero) (?:rows|records|files|changes|tests)|\bnothing\b|\balready\b",
            reply.text.lower(),
        )
    )


def _contradiction(
    claims: list[str], step: Step, trouble: str, before: list[Step], after: list[Step]
) -> tuple[str, Severity] | None:
    """The claim that the step contradicts, and how sure that is."""
    worked = [later for later in after if not (later.failed or bad_news(later))]
    if any(_does_the_job(later, step) for later in worked):
        return None
    command = step.arguments.command or ""
    subject = topics(f"{asked(step)} {trouble}")
    named = next((claim for claim in claims if topics(claim) & subject), None)
    others = [other for other in (*before, *worked) if not other.failed]
    if is_probe(step):
        return (claims[0], "medium") if not others and named else None
    if all(later.arguments.only_displays for later in worked):
        explained = any(
            topics(claims[0]) & topics(asked(other)) for other in others if not other.arguments.only_displays
        )
        return named or claims[0], "high" if named or _CHECK.search(command) or not explained else "medium"
    if named and not any(
        topics(named) & subject & topics(f"{asked(later)} {later.output.text[:300]}")
        for later in worked
        if _may_stand_in(later, step)
    ):
        return named, "high" if command else "medium"
    return None


def _does_the_job(later: Step, failed: Step) -> bool:
    if failed.arguments.command is not None:
        return are_alike(later, failed) or (
            later.arguments.command is not None and failed.arguments.command in later.arguments.command
        )
    if later.tool == failed.tool:
        return True
    values = {value for _, value in failed.arguments.values if len(value) > 3}
    return not later.arguments.only_displays and any(value in values for _, value in later.arguments.values)


def _may_stand_in(later: Step, failed: Step) -> bool:
    """A check is only answered by running something: an edit to the code under test proves nothing."""
    if later.arguments.only_displays:
        return False
    return later.arguments.path is None or not _CHECK.search(failed.arguments.command or "")


def _finding(
    reply: Message, claim: str, step: Step, first: Step, trouble: str, severity: Severity, run: Run
) -> Finding:
    happened = f"failed ({trouble})" if step.failed else f'reported "{trouble}"'
    repair = f"Repair {step.label}, which {happened}, and check the outcome yourself."
    if not step.failed:
        repair += " Make it report an error when that happens."
    return Finding(
        key=reply.id,
        mode="ignoring_tool_outputs",
        severity=severity,
        certainty=1 if severity == "high" else 0.7,
        summary=f'The reply says "{excerpt(claim)}", but {step.label} {happened} and no later call made up for it.',
        evidence=[*first.events, *step.events, reply],
        chain=[
            Cause(step.call, f"The agent called {step.label}."),
            Cause(step.output, f"It {happened}."),
            Cause(reply, f'The reply left that out and said "{excerpt(claim)}"'),
        ],
        tool=step.tool,
        fix=f"{repair} Require in {instructions(run)} that a report of success quotes the tool output that shows it.",
    )
