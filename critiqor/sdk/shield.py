"""Keeps a fault of ours from reaching the user's agent."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("critiqor")


def shielded(function: Callable[P, T], on_fault: Callable[[Exception], object]) -> Callable[P, T | None]:
    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            on_fault(error)
            return None

    return call
