from collections.abc import Iterator
from dataclasses import dataclass

from critiqor.detector import Detector, Finding, Message, Prose, Run, Severity, Step, Turn, excerpt
from critiqor_detectors.claims.mismatch import mismatch

_Found = tuple[str, Message, Step, Severity] | None
"""What was said, in which reply, and the call that speaks against it."""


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

    Instruction: Report success only if the last run of the deciding command succeeded, and quote its output.
    If it failed, say so first.
    """

    def observe(self, turn: Turn, run: Run) -> Iterator[Finding]:
        if turn.last_words and (found := _contradicted(turn) or _invented(turn) or _passed_over(turn)):
            claim, reply, step, severity = found
            said, happened = (
                excerpt(claim),
                f"failed ({step.failure})" if step.failed else f'reported "{step.trouble}"',
            )
            summary = (
                f'The reply says "{said}", but {step.label} {happened} and no later call made up for it.'
            )
            fix = (
                f"Repair {step.label}, which {happened}, and check the outcome yourself. Require in "
                f"{run.profile.instructions} that a report of success quotes the tool output that shows it."
            )
            challenge = (
                f'You say "{said}", but {step.label} went wrong, with "{step.trouble}", and nothing has '
                "made up for it. Fix it, or tell the user that it still fails."
            )
            yield mismatch(
                step, happened, reply, said, severity=severity, summary=summary, fix=fix, challenge=challenge
            )


def _contradicted(turn: Turn) -> _Found:
    for claim in turn.claims if turn.setbacks else turn.check_claims:
        is_owned_up = claim.kind == "done" and turn.said.admits_trouble
        if claim.status == "contradicted" and not is_owned_up:
            return claim.text, claim.message, claim.steps[0], "high" if claim.is_sure else "medium"
    return None


def _invented(turn: Turn) -> _Found:
    """Every call failed, and yet the reply has figures that came from nowhere."""
    steps, said = turn.steps, turn.said
    if turn.follows_work or not (turn.reply and steps and all(s.failed and not s.is_probe for s in steps)):
        return None
    known = turn.asked.figures.union(*(Prose(f"{step.subject} {step.text}").figures for step in steps))
    new = {number for number in said.figures - known if len(number) > 1}
    claim = next((sentence for sentence in said.sentences if Prose(sentence).figures & new), None)
    is_invented = len(new) > 1 and not said.admits_trouble
    return (claim, turn.reply, steps[-1], "medium") if claim and is_invented else None


def _passed_over(turn: Turn) -> _Found:
    """There are too many ways to say "done" to know them all, so silence about the failure counts too."""
    said = turn.said
    for setback in turn.setbacks if turn.reply else ():
        shares_a_figure = any(len(number) > 1 for number in said.figures & Prose(setback.trouble).figures)
        is_silent = said.is_english and not (said.admits_trouble or said.leaves_it_open or shares_a_figure)
        if turn.reply and setback.decides and is_silent and not setback.is_told:
            return said.text, turn.reply, setback.step, "medium"
    return None
