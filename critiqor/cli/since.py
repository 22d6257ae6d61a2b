"""A point in the past, as typed on the command line."""

import re
import time
from datetime import datetime

import click

_AGO = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)")
_DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def moment(value: str) -> float:
    """Seconds since the epoch."""
    text = value.strip().lower()
    if ago := _AGO.fullmatch(text):
        return time.time() - float(ago[1]) * _SECONDS[ago[2][0]]
    if text in ("today", "yesterday"):
        return datetime.fromordinal(datetime.now().toordinal() - (text == "yesterday")).timestamp()
    try:
        if day := _DATE.fullmatch(text):
            return datetime(int(day[1]), int(day[2]), int(day[3])).timestamp()
        return datetime.fromisoformat(text.upper()).timestamp()
    except (ValueError, OverflowError):
        advice = "Give an age (12h, 7d), today, or a date as year-month-day."
        raise click.BadParameter(f"cannot read {value!r}. {advice}") from None
