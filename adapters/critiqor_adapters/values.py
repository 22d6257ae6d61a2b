"""Values as logs write them: names, counts, times and JSON inside strings."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from critiqor.reading.numbers import amount, count, integer, seconds

__all__ = [
    "amount",
    "count",
    "decoded",
    "first",
    "integer",
    "keyword",
    "label",
    "mapping",
    "objects",
    "seconds",
    "under",
]


def first(fields: Mapping[str, Any], *names: str) -> Any:
    """The value under the first of these names that has one."""
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def under(prefix: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields whose names begin with `prefix`, without it."""
    return {name.removeprefix(prefix): value for name, value in fields.items() if name.startswith(prefix)}


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def label(value: Any) -> str:
    """An id or a name, which some logs write as a number."""
    if type(value) is str:
        return value[:500]
    return str(value)[:500] if value is not None and isinstance(value, (str, int)) else ""


def keyword(value: Any) -> str:
    return label(value).strip().lower()


def token_count(counts: Mapping[str, Any], name: str) -> int | None:
    """None if it is not given. One that is no number is damage, or the call would pass for free."""
    if (number := count(given := counts.get(name))) is None and given is not None:
        raise ValueError(f"its count of {name}, {given!r}, is no number")
    return number


def decoded(value: Any) -> Any:
    """What a string of JSON holds. Anything else is left as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
    return value
