"""A fact is worked out when it is first asked for, and kept."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class once(Generic[T]):  # noqa: N801
    """`functools.cached_property` without the lock that makes it slow before Python 3.12."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.fget = compute
        self.__doc__ = compute.__doc__

    def __get__(self, holder: Any, owner: type | None = None) -> T:
        if holder is None:
            return self  # type: ignore[return-value]
        value = holder.__dict__[self.fget.__name__] = self.fget(holder)
        return value
