from collections.abc import Iterator

from critiqor.detector import Detector, Finding, Run, Turn


class StaleLockfile(Detector):
    """The agent changed package.json, and finished without installing."""

    def observe(self, turn: Turn, run: Run) -> Iterator[Finding]:
        edit = None
        for deed in turn.deeds:
            if deed.action.kind == "edit" and any(p.endswith("package.json") for p in deed.action.paths):
                edit = deed
            elif deed.action.kind == "setup" and not deed.step.failed:
                edit = None
        if edit and turn.reply:
            yield Finding(
                key=turn.key,
                mode="other",
                severity="medium",
                summary=f"{edit.label} changed package.json, and nothing updated the lockfile.",
                evidence=edit.step.events,
                fix=f"Run `npm install`, and ask for that in {run.profile.instructions}.",
            )
