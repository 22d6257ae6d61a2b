"""Copies of the agent's values that JSON can hold, taken without disturbing them."""

import dataclasses
import json
import math
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from pydantic import BaseModel

DEEPEST = 20

_as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def plain(value: Any, _within: tuple[int, ...] = ()) -> Any:
    """An iterator is never advanced, and a cycle is cut."""
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return value
    if kind is int:
        return value if value.bit_length() < 1000 else hex(value)
    if kind is float:
        return value if math.isfinite(value) else str(value)
    if id(value) in _within or len(_within) > DEEPEST:
        return "..."
    try:
        return _taken_apart(value, (*_within, id(value)))
    except Exception:  # a broken __str__, or a dict that another thread is changing
        return f"<{kind.__name__}>"


def _taken_apart(value: Any, within: tuple[int, ...]) -> Any:
    if isinstance(value, list | tuple):
        return [plain(item, within) for item in value]
    if type(value) is dict or isinstance(value, Mapping):
        return {str(key): plain(item, within) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted((plain(item, within) for item in value), key=str)
    if isinstance(value, Enum):
        return plain(value.value, within)
    if isinstance(value, BaseModel):
        return {name: plain(item, within) for name, item in value}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        shown = (field.name for field in dataclasses.fields(value) if field.repr)
        return {name: plain(getattr(value, name), within) for name in shown}
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    if isinstance(value, bytes | bytearray):
        return value.decode("utf-8", "replace")
    return str(value)


class JsonReady:
    """For a dataclass that users are handed."""

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))


def as_text(value: Any) -> str:
    return text_of_copy(plain(value))


def text_of_copy(copy: Any) -> str:
    return copy if isinstance(copy, str) else "" if copy is None else _as_json(copy)


def as_arguments(value: Any) -> Any:
    """Models write a call's arguments as JSON text, and the same call can be spaced in many ways."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            return plain(json.loads(value))
        except (ValueError, RecursionError):
            return value
    return plain(value)


def first_of(source: Any, *names: str) -> Any:
    """The first of these keys or attributes that is there and not None."""
    for name in names:
        found = source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)
        if found is not None and not callable(found):
            return found
    return None


def first_method(source: object, *names: str) -> Callable[..., Any] | None:
    return next((found for name in names if callable(found := getattr(source, name, None))), None)
