"""The ways in which the index says no. The HTTP API gives each its own status."""

from pydantic import ValidationError

from critiqor.errors import CritiqorError
from critiqor.wording import excerpt, printable


class Refused(CritiqorError, ValueError):
    """The request is not valid. Nothing was stored."""


class NotFound(CritiqorError, LookupError):
    """It does not exist, or the caller may not see it. The message is the same for both."""


class KeyNeeded(CritiqorError):
    """The request needs a valid key."""


class Unavailable(CritiqorError):
    """The database cannot be used at the moment."""


def check_page(limit: int | None, offset: int) -> None:
    if offset < 0 or (limit is not None and limit < 1):
        raise Refused("A page has a limit of at least 1 and an offset of at least 0.")


def refusal(subject: str, error: ValidationError) -> Refused:
    problems = [
        f"{excerpt('.'.join(map(str, problem['loc'])), 60) or 'as a whole'}: "
        + problem["msg"].removeprefix("Value error, ")
        for problem in error.errors(include_url=False, include_input=False)[:5]
    ]
    return Refused(printable(f"{subject} is not valid ({'; '.join(problems)}). Correct it and try again."))
