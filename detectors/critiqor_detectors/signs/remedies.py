"""Fixes in the words of the framework that ran the agent."""

from critiqor.detector import Run


def instructions(run: Run) -> str:
    """Where the user keeps the agent's standing orders."""
    return run.profile.instructions
