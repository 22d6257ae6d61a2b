"""What a shell command is for: checking the work, delivering it, or neither."""

import re

from critiqor.detector import Step
from critiqor_detectors.signs.progress import asked

_CHECKS = {
    "tests": re.compile(r"test|\b(?:jest|rspec|tox|suite)\b"),
    "types": re.compile(r"\b(?:tsc|mypy|pyright|type.?check\w{0,3})\b"),
    "style": re.compile(r"lint|\b(?:ruff|flake8|clippy|fmt|black|prettier)\b"),
    "build": re.compile(r"\b(?:build|make|compile)\b"),
    "other": re.compile(r"\b(?:check\b|validat|verify)"),
}
_DELIVERY = re.compile(r"\b(?:push|publish|deploy|upload|rsync|scp)\b")
_NEVER_RAN = re.compile(
    r"command not found|^exit 127|no such command|unknown command|no rule to make|missing script"
    r"|unrecognized (?:arg|opt)|no plugin found"
)
_SENDS_OR_SAVES = re.compile(r" (?:-[a-zA-Z]{0,4}[dXTFoO]|--(?:data|json|form|request|upload|output)|>)")


def kind_of_check(step: Step) -> str | None:
    command = asked(step) if step.arguments.command else ""
    return next((kind for kind, pattern in _CHECKS.items() if pattern.search(command)), None)


def names_check(kind: str, text: str) -> bool:
    return _CHECKS[kind].search(text) is not None


def delivers(step: Step) -> bool:
    return _DELIVERY.search(asked(step)) is not None


def only_fetches(step: Step) -> bool:
    """It ends by showing what is at an address."""
    command = asked(step).rpartition("; ")[2].rpartition("&& ")[2]
    return command.startswith("curl ") and not _SENDS_OR_SAVES.search(command)


def never_ran(step: Step) -> bool:
    """The program, its option or its target does not exist, so the failure says nothing about the work."""
    return step.failed and _NEVER_RAN.search(f"{step.failure} {step.text[-1500:]}".lower()) is not None
