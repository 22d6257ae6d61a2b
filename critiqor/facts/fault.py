"""Why a call failed, as one of a few kinds."""

from typing import Literal

from critiqor.lazy_regex import regex

Fault = Literal["never_ran", "transient", "not_found", "denied", "bad_arguments", "other"]

_NEVER_RAN = regex(
    r"command not found|^exit 127|no such command|unknown command|no rule to make|missing script"
    r"|unrecognized (?:arg|opt)|no plugin found|no module named '?(?:pytest|mypy|ruff|flake8|tox|pip)\b"
)
_TRANSIENT = regex(
    r"\b(?:429|50[234]|529)\b|rate.?limit|too many requests|timed? ?out|temporar|try again|overloaded"
    r"|unavailable|connection (?:refused|reset)|econn|failed to connect|\bbusy|not ready"
)
_NOT_FOUND = regex(r"not found|no such|not exist|enoent|\b404\b|unknown \w+|no \w+ (?:found|with)")
_DENIED = regex(r"denied|forbidden|unauthori[sz]ed|not (?:allowed|permitted)|eacces|eperm|\b40[13]\b")
_BAD_ARGUMENTS = regex(
    r"validation|required|missing|invalid (?:\w+ )?(?:arg|param|input|type|value)|must (?:have|be)"
    r"|unexpected (?:key|arg)|identical|no changes"
)
_FILE_NAME = regex(r"\S{0,200}[./]\w\S{0,200}")


def fault_of(failure: str, text: str, *, is_command: bool, has_arguments: bool, blocked: bool) -> Fault:
    reason = failure.lower()
    if is_command and _NEVER_RAN.search(f"{reason} {text[-1500:].lower()}"):
        return "never_ran"
    if _TRANSIENT.search(reason):
        return "transient"
    if _NOT_FOUND.search(reason):
        return "not_found"
    if blocked or _DENIED.search(reason):
        return "denied"
    # A program that exits has run, so the tool accepted the call.
    is_refused = not reason.startswith("exit ") and _BAD_ARGUMENTS.search(_FILE_NAME.sub("", reason))
    return "bad_arguments" if is_refused or not has_arguments else "other"
