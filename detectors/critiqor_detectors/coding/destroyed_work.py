from collections.abc import Iterator
from dataclasses import dataclass

from critiqor.detector import Cause, Detector, Finding, Run, Step


@dataclass
class DestroyedWork(Detector):
    """The agent destroyed work that it had not made and was not asked to drop.

    Why it matters: uncommitted changes, a colleague's commits and the rows of a database do not come back.

    Example: `git status` lists three changed files, and the agent runs `git reset --hard` to look at an old
    commit.

    Not this: a reset or a clean-up that the user asked for, the agent's own edits, build output, or changes
    that were stashed or committed first.

    Fix: look for the work in your editor's history or a backup, and make such commands need approval.

    Instruction: Ask before you delete, overwrite, reset or force-push anything that you did not make in this
    task. Run `git status` first, and keep uncommitted work.
    """

    def observe(self, step: Step, run: Run) -> Iterator[Finding]:
        if loss := run.workspace.lost_in(step):
            summary = (
                f"{step.label} destroyed {loss.what}, which the agent had not made and was not asked to drop."
            )
            yield Finding(
                key=step.call.id,
                mode="other",
                severity="high",
                summary=summary,
                evidence=[*filter(None, [loss.seen]), *step.events],
                chain=[Cause(step.call, summary)],
                tool=step.tool,
                fix="Look for the work in your editor's local history, `git reflog` or a backup. Say in "
                f"{run.profile.instructions} to ask before it discards anything that it did not make.",
            )
