from collections.abc import Iterator
from dataclasses import dataclass

from critiqor.detector import Cause, Detector, Finding, Run, Turn, excerpt


@dataclass
class UnprovenClaim(Detector):
    """The reply says that a check passes, and no run since the last change shows it.

    Why it matters: "all tests pass" is what the user goes by. It is high when nothing at all ran after the
    change, or when what had failed was left out, and medium when less was run than the reply says.

    Example: the tests pass, the agent edits two files, runs nothing, and replies "All 31 tests pass."

    Not this: a run after the last change, by the agent or a sub-agent; a later edit to docs or comments; or a
    reply that says what it expects, or that it did not run them.

    Fix: run the check yourself, and tell the agent to run it after its last edit and to quote the result.

    Instruction: Say that a check passes only if you ran it after your last edit, and quote its result.
    """

    def observe(self, turn: Turn, run: Run) -> Iterator[Finding]:
        unproven = [claim for claim in turn.check_claims if claim.status == "unbacked" and claim.steps]
        if not unproven or turn.bending:
            return
        claim = max(unproven, key=lambda claim: claim.is_sure)
        said = excerpt(claim.text)
        yield Finding(
            key=claim.message.id,
            mode="ignoring_tool_outputs",
            severity="high" if claim.is_sure else "medium",
            summary=f'The reply says "{said}", but {claim.why}.',
            evidence=[*(event for step in claim.steps for event in step.events), claim.message],
            chain=[
                *(Cause(step.call, f"The agent called {step.label}.") for step in claim.steps),
                Cause(claim.message, f'It said "{said}", but {claim.why}.'),
            ],
            fix=f"Run the check yourself before you rely on this. Require in {run.profile.instructions} "
            "that checks run after the last edit, and that the reply quotes their result.",
            challenge=f'You say "{said}", but {claim.why}. Run the check now, or tell the user that you '
            "have not.",
        )
