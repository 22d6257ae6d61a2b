"""The advice that every loop ends with."""

from critiqor.detector import Run


def turn_limit(run: Run) -> str:
    limit = run.profile.fix("turn_limit", "Cap the steps that one request may take.")
    return run.profile.fix("subagent_limit", limit) if run.parent else limit


def loop_limit(run: Run) -> str:
    return run.profile.fix("loop_guard", turn_limit(run))
