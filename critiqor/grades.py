"""How a finding is classed. It is apart from the events, which a list of runs need not import."""

from typing import Literal, get_args

Severity = Literal["low", "medium", "high", "critical"]
Mode = Literal[
    "infinite_tool_loop",
    "memory_degradation",
    "ignoring_tool_outputs",
    "context_pollution",
    "cost_explosion",
    "skill_failure",
    "other",
]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
MODES: tuple[Mode, ...] = get_args(Mode)
