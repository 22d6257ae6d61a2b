"""Keeps a detector's state bounded in a run without end."""

from typing import Any


def forget_oldest(held: dict[Any, Any], keep: int) -> None:
    if len(held) > keep:
        del held[next(iter(held))]
