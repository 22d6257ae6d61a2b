"""What the loop detectors share: the advice that they end with, and who is talking."""

from critiqor.detector import Run

PEERS = ("agent", "agent_to_agent", "inter_session", "peer")
"""The triggers of a turn that another agent started. A sub-agent's report is something else."""


def turn_limit(run: Run) -> str:
    limit = run.profile.fix("turn_limit", "Cap the steps that one request may take.")
    return run.profile.fix("subagent_limit", limit) if run.parent else limit


def loop_limit(run: Run) -> str:
    return run.profile.fix("loop_guard", turn_limit(run))
