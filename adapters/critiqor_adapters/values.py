"""Values as logs write them: names, counts, times and JSON inside strings."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

_SLASHED_DATE = re.compile(r"(\d{4})/(\d\d)/(\d\d)")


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
    return str(value)[:500] if isinstance(value, str | int) else ""


def keyword(value: Any) -> str:
    return label(value).strip().lower()


def amount(value: Any) -> float | None:
    number = _number(value)
    return number if number is not None and 0 <= number <= 2**53 else None


def count(value: Any) -> int | None:
    return None if (number := amount(value)) is None else int(number)


def integer(value: Any) -> int | None:
    """Also from `1.0` or `"1"`, as a spreadsheet or another language writes it."""
    if (number := _number(value)) is None or type(value) is bool:
        return None
    return int(number) if number.is_integer() and abs(number) < 2**53 else None


def seconds(value: Any) -> float | None:
    """Unix time, from a date or from a number of seconds, milliseconds, microseconds or nanoseconds."""
    if (number := _number(value)) is None:
        return _date(value) if isinstance(value, str) else None
    for scale in (1, 1e3, 1e6, 1e9):
        if 0 < number < 1e11 * scale:
            return number / scale
    return None


def _number(value: Any) -> float | None:
    try:
        return None if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _date(text: str) -> float | None:
    text = _SLASHED_DATE.sub(r"\1-\2-\3", text.strip()[:64]).upper().removesuffix(" UTC")
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text)
            return amount((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
        except (ValueError, OverflowError):
            continue
    return None


def decoded(value: Any) -> Any:
    """What a string of JSON holds. Anything else is left as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
    return value
