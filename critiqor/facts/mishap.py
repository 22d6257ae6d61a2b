"""What an error outside any tool, or a retry, was about."""

import re
from typing import Literal

from critiqor.events import ErrorEvent, RetryEvent
from critiqor.lazy_regex import regex
from critiqor.wording import excerpt

MishapKind = Literal["overflow", "abort", "account", "login", "capacity", "other"]

_KINDS: dict[MishapKind, re.Pattern[str]] = {
    "overflow": regex(
        r"context[ _](?:length|window|overflow|limit|size)|(?:prompt|input) (?:is )?too (?:long|large)"
        r"|request[ _]too[ _]large(?! for)|maximum context|input token count"
    ),
    # A request that was cut off by a timeout is nobody's wish.
    "abort": regex(r"(?s)^(?!.*time).*(?:abort|cancel|interrupt)"),
    "account": regex(r"\b402\b|quota|billing|credit|usage limit"),
    "login": regex(r"\b40[13]\b|unauthori|authenticat|api.?key|token (?:has )?expired"),
    "capacity": regex(r"\b(?:429|50[0234]|529)\b|rate.?limit|overload|too many requests"),
}
_MESSAGE = regex(r"""["']message["']: ?["']([^"]{1,300}?)["'][,}]""")


class Mishap:
    def __init__(self, event: ErrorEvent | RetryEvent) -> None:
        text = (event.message if isinstance(event, ErrorEvent) else event.reason)[:1000]
        status = event.status_code if isinstance(event, ErrorEvent) else None
        told = f"{status} {text}".lower()
        self.kind: MishapKind = next((kind for kind, sign in _KINDS.items() if sign.search(told)), "other")
        if found := _MESSAGE.search(text):
            text = text.partition("{")[0] + found[1]
        self.reason: str = excerpt(text, 120) or (f"status {status}" if status else "no reason given")
        """In a few words, without the JSON that a provider puts round it."""
