"""Calls of tools that do not exist."""

import re

from critiqor.detector import Step, regex

_UNKNOWN = regex(
    r"tool [`\"']?[\w.:-]{1,80}[`\"']? (?:was |is )?(?:not found|not available|does not exist)"
    r"|unknown tool|no such tool|tool not found|not a valid tool",
    re.IGNORECASE,
)


def is_unknown_tool(step: Step) -> bool:
    text = step.output.text
    return len(text) < 2000 and "ool" in text and bool(_UNKNOWN.search(text, 0, 160))
