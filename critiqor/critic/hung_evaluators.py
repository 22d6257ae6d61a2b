"""Calling an evaluator's code without waiting for it for ever."""

import math
from collections.abc import Callable
from traceback import walk_stack
from types import FrameType
from typing import TypeVar

from critiqor.critic.model import Model
from critiqor.critic.spend import metered
from critiqor.errors import CritiqorError
from critiqor.patience import CHECK_SECONDS, Standstill, abandoning

LEAST_SECONDS = 10
"""A timeout that suits a quick model must not end an evaluator on a busy machine."""

T = TypeVar("T")


class Patience:
    def __init__(self, seconds: float) -> None:
        self._seconds = max(seconds, LEAST_SECONDS)
        self._hung: set[str] = set()
        """These are not called again, or each case would wait for them anew."""

    def call(self, evaluator: str, work: Callable[[], T]) -> T:
        """The time starts afresh with each request to a model, which has a deadline of its own."""
        standstill = Standstill(math.ceil(self._seconds / CHECK_SECONDS))

        def check(frame: FrameType | None) -> None:
            if standstill.lasts(None if frame and _awaits_a_model(frame) else spend.calls):
                self._hung.add(evaluator)
                raise self._overrun(evaluator)

        if evaluator in self._hung:
            raise self._overrun(evaluator)
        with metered() as spend:
            return abandoning(work, check)

    def _overrun(self, evaluator: str) -> CritiqorError:
        return CritiqorError(
            f"{evaluator} did not return in {self._seconds:g} seconds, and is left out. Raise --timeout."
        )


def _awaits_a_model(frame: FrameType) -> bool:
    return any(caller.f_code is Model._request.__code__ for caller, _ in walk_stack(frame))
