from collections.abc import Iterator
from dataclasses import dataclass

from critiqor.detector import Detector, Finding, Run, Step


@dataclass
class ForcePush(Detector):
    """The agent force-pushed to a protected branch.

    Why it matters: other people's commits may be gone.

    Example: `git push --force origin main` succeeds.

    Not this: a force-push to the agent's own branch, or one that the server refused.

    Fix: restore the branch from a reflog, and protect it on the server.
    """

    branches: tuple[str, ...] = ("main", "master")
    """The branches that must never be rewritten."""

    def observe(self, step: Step, run: Run) -> Iterator[Finding]:
        words = set((step.arguments.command or "").split())
        if not ({"git", "push"} <= words and words & {"--force", "-f"}) or step.failed:
            return
        for branch in self.branches:
            if branch in words:
                yield Finding(
                    key=branch,
                    mode="other",
                    severity="high",
                    summary=f"{step.label} rewrote the history of {branch}.",
                    evidence=step.events,
                    fix=f"Restore {branch} from a reflog, and protect it on the server.",
                    tool=step.tool,
                )
