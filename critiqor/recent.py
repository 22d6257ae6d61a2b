"""A mapping that forgets its oldest entries, so that a run of any length takes bounded memory."""

from collections import OrderedDict
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(OrderedDict[K, V]):
    def __init__(self, capacity: int = 10_000) -> None:
        super().__init__()
        self._capacity = capacity

    def reserve(self, more: int) -> None:
        """Makes sure that this many entries can be held together."""
        self._capacity = max(self._capacity, more)

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self._capacity:
            self.popitem(last=False)
