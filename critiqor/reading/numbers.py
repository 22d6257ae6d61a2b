"""Counts, amounts and times, however a log or a caller writes them. What is none of these is None."""

from datetime import UTC, datetime, tzinfo
from email.utils import parsedate_to_datetime
from typing import Any

from critiqor.lazy_regex import regex

_SLASHED_DATE = regex(r"(\d{4})/(\d\d)/(\d\d)")


def amount(value: Any) -> float | None:
    number = _number(value)
    return number if number is not None and 0 <= number <= 2**53 else None


def count(value: Any) -> int | None:
    if type(value) is int and 0 <= value <= 2**53:
        return value
    return None if (number := amount(value)) is None else int(number)


def integer(value: Any) -> int | None:
    """Also from `1.0` or `"1"`, as a spreadsheet or another language writes it."""
    if (number := _number(value)) is None or type(value) is bool:
        return None
    return int(number) if number.is_integer() and abs(number) < 2**53 else None


def seconds(value: Any, zone: tzinfo | None = UTC) -> float | None:
    """Unix time, from a date or from a number of seconds, milliseconds, microseconds or nanoseconds.

    A date that names no time zone is in `zone`, where None is this machine's.
    """
    if type(value) is str and ":" in value:
        return _date(value, zone)
    if (number := _number(value)) is None:
        return _date(str(value), zone) if isinstance(value, (str, datetime)) else None
    for scale in (1, 1e3, 1e6, 1e9):
        if 0 < number < 1e11 * scale:
            return number / scale
    return None


def _number(value: Any) -> float | None:
    try:
        return None if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _date(text: str, zone: tzinfo | None) -> float | None:
    text = text.strip()[:64].upper()
    if "/" in text:
        text = _SLASHED_DATE.sub(r"\1-\2-\3", text)
    if text.endswith(" UTC"):
        text, zone = text.removesuffix(" UTC"), UTC
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text)
            return amount((moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp())
        except (ValueError, OverflowError):
            continue
    return None
