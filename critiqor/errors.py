"""The error that users are meant to read."""


class CritiqorError(Exception):
    """Something the user can put right. The message names the cause and the next step."""


class NewerFormat(CritiqorError):
    """A file that a later Critiqor wrote. It must be neither guessed at nor overwritten."""


def newer_format(subject: str, found: int, known: int) -> NewerFormat:
    return NewerFormat(
        f"{subject} has format version {found}, and this Critiqor reads up to version {known}. "
        "Upgrade Critiqor to open it."
    )


def sole_error(error: BaseException) -> BaseException:
    """Unwraps the groups that task groups put around a single error."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error
