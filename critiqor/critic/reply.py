"""What a model gives: a reply, or the reason for none."""

from dataclasses import KW_ONLY, dataclass

from critiqor.errors import CritiqorError


@dataclass(frozen=True)
class Reply:
    """What a model said. A callable model may return one, to report its usage."""

    text: str
    _: KW_ONLY
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    """The part of `input_tokens` that was read from the provider's cache."""
    cost: float | None = None
    cut_off: bool = False


class ModelError(CritiqorError):
    """A model gave no reply."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        transient: bool = False,
        wait: float | None = None,
        paid: Reply | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.transient = transient
        self.wait = wait
        self.paid = paid
        """The usage of a call that gave no answer and is billed all the same."""
