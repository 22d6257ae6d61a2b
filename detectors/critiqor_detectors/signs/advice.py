"""Picks the wording of a fix for the framework that ran the agent."""

from critiqor.detector import Run


def advice(run: Run, *, generic: str, openclaw: str, claude_code: str | None = None) -> str:
    if run.framework == "openclaw":
        return openclaw
    return claude_code if claude_code and run.framework == "claude-code" else generic
