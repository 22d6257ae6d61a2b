"""What kind of thing a step does, read from its arguments because a tool can have any name."""

from critiqor.detector import Step

_WRITING = frozenset({"content", "contents", "filetext", "text", "newtext", "newstring", "newstr"})


def argument(step: Step, *names: str) -> str:
    return step.arguments.first(names) or ""


def path_of(step: Step) -> str:
    path = step.arguments.path
    return path.replace("\\", "/") if path else ""


def command_of(step: Step) -> str:
    return step.arguments.command or ""


def writes(step: Step) -> bool:
    return not _WRITING.isdisjoint(step.arguments.named)


def speaks(step: Step) -> bool:
    """Whether the call may itself have been the answer, as a chat message or a reaction is."""
    return not step.arguments.path and bool(argument(step, "message", "text", "content", "body", "emoji"))
