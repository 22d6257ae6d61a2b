"""A point in the past, as a person types it."""

import re
import time
from datetime import datetime

from critiqor.wording import excerpt

LATEST_TIME = 2**35
_AGO = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)")
_DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def moment(value: str) -> float:
    """Seconds since the epoch. A day stands for its start, in local time."""
    text = value.strip().lower()
    if ago := _AGO.fullmatch(text):
        return max(0, time.time() - float(ago[1]) * _SECONDS[ago[2][0]])
    if text in ("today", "yesterday"):
        return datetime.fromordinal(datetime.now().toordinal() - (text == "yesterday")).timestamp()
    try:
        if day := _DATE.fullmatch(text):
            return datetime(int(day[1]), int(day[2]), int(day[3])).timestamp()
        return datetime.fromisoformat(text.upper()).timestamp()
    except (ValueError, OverflowError):
        advice = "Give an age (12h, 7d), today, yesterday, or a date as year-month-day."
        raise ValueError(f"cannot read {excerpt(value, 40)!r}. {advice}") from None


def minute_of(time: float) -> str:
    return datetime.fromtimestamp(min(time, LATEST_TIME)).isoformat(" ", "minutes")
