"""Fixes in the words of the framework that ran the agent."""

from critiqor.detector import Run

_LIMITS = {
    "claude-code": "Cap unattended runs with `--max-turns`.",
    "langchain": "Lower the agent's `recursion_limit`.",
    "langgraph": "Lower the graph's `recursion_limit`.",
    "crewai": "Lower the agent's `max_iter`.",
    "openai-agents": "Lower `max_turns` on the runner.",
    "pydantic-ai": "Set `request_limit` in `UsageLimits`.",
    "smolagents": "Lower the agent's `max_steps`.",
}


def advice(run: Run, *, generic: str, openclaw: str, claude_code: str | None = None) -> str:
    if run.framework == "openclaw":
        return openclaw
    return claude_code if claude_code and run.framework == "claude-code" else generic


def turn_limit(run: Run) -> str:
    if run.framework != "openclaw":
        return _LIMITS.get(run.framework, "Cap the steps that one request may take.")
    if run.parent:
        return "Bound sub-agents with `agents.defaults.subagents.runTimeoutSeconds`."
    return "Lower `agents.defaults.timeoutSeconds`, which is 48 hours unless set."


def loop_limit(run: Run) -> str:
    if run.framework == "openclaw":
        return "Set `tools.loopDetection.enabled` to true, so that OpenClaw breaks such loops."
    return turn_limit(run)


def instructions(run: Run) -> str:
    """Where the user keeps the agent's standing orders."""
    return {"openclaw": "AGENTS.md", "claude-code": "CLAUDE.md"}.get(run.framework, "the system prompt")
