"""Takes out of calls and results what changes on every attempt, and keeps the numbers that are progress."""

import json
import re
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from critiqor.facts.arguments import plain_name
from critiqor.lazy_regex import regex

EDGE = 4000
"""Of a longer text, only this many characters at each end are cleaned. The middle counts as it is."""
LONGEST_LABELLED_CALL = 400
MOST_FRESH_IDS = 3
"""A result with more ids than this lists items, and its ids are its content."""

_ATTEMPT_ARGUMENTS = frozenset(
    """requestid reqid traceid spanid correlationid idempotencykey nonce callid toolcallid attempt
    attemptid retry retries retrycount timestamp cachebust cachebuster timeout timeoutms timeoutseconds
    yieldms yieldtimems""".split()  # noqa: SIM905
)
_COMMAND_LABELS = _ATTEMPT_ARGUMENTS | {"description", "explanation", "justification", "reason"}
_ATTEMPT_IN_TEXT = regex(
    r"(?:(?:request|req|trace|correlation)[-_]?id|idempotency[-_]?key|nonce|attempt|retry|cachebust"
    r"|[?&](?:_|ts|cb))"
    r"[\\\"':= ]{1,6}[\w-]{0,40}\d[\w-]{0,40}|(?<=sleep )[\d.]{1,9}",
    re.IGNORECASE,
)
_ATTEMPT_HINT = regex(r"req|trace|correlation|idempot|nonce|attempt|retry|sleep |\?")

# Starting with a digit lets the regex engine skip ahead. Results are in lower case by now.
_MOMENT_OR_SPAN = regex(
    r"\d(?<![\w.]\d)(?<!eta \d)(?<!eta: \d)(?:"
    r"\d{3}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d)?(?:[.,]\d{1,9})?(?:z|[+-]\d\d:?\d\d)?"
    r"|\d?:\d\d:\d\d(?:[.,]\d{1,9})?"
    r"|(?<=1)[5-9]\d{8}(?:\d{3}|\.\d{1,9})?\b"
    r"|\d{0,9}(?:\.\d{1,9})?(?:[hm] ?\d{1,2}(?:\.\d{1,9})?[ms]"
    r"| ?(?:[mµun]?s|(?:milli)?sec(?:ond)?s?|\w{3,7} ago))\b"
    r"(?! (?:left|remaining)))"
)
_LABEL = (
    r"(?:(?:request|req|trace|span|correlation|message|msg|call|run|ray|event|delivery|chunk)[-_ ]?id"
    r"|nonce|pg?ids?"
    r"|attempts?|retry|retries|retry[-_ ]?(?:count|after)"
    r"|(?:elapsed|duration|took|latency|uptime|runtime|[a-z_]{0,20}time_?ms"
    r"|(?:response|query|execution|processing|server|wall|cpu)[_ ]?time)\w{0,8})"
)
_LABELLED = regex(rf"\b({_LABEL})[\\\"':=# ]{{1,6}}[a-z_-]{{0,20}}\d[\w./-]{{0,60}}")
_LABEL_HINTS = ("id", "nonce", "attempt", "retr", "elapsed", "duration", "took", "latency", "time")
_OPAQUE = regex(
    r"\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]{6,16}"
    r"|(?=[a-f]{0,63}\d)(?=\d{0,63}[a-f])[0-9a-f]{8,64}"
    r"|(?=(?:[a-z]{0,9}\d{1,9}(?=[a-z])){3})[0-9a-z]{12,64}"
    r"|(?:req|msg|call|run|tmp)[_-](?=[a-z]{0,40}\d)\w{4,40})\b"
)
_OPAQUE_HINT = regex(r"\d(?:[a-z]|(?<=[a-f_-]\d))")
_LOOP_WARNING = regex(
    r"^[^\w\n]{0,8}(?:warning|critical|system|note|tool loop|loop)\b[^\n]{0,200}?"
    r"(?:\bloop|identical (?:arg|param)|same (?:arg|param)|no progress)[^\n]*",
    re.MULTILINE,
)
# A report on the agent's own session changes because it was asked for.
_OWN_USAGE = regex(r"\b(?:tokens|context|cache|cost|usage|time): [^\n]*")
_PROCESS_NAME = regex(r"session [\w-]{1,60}(?=, pid#)")
_BARE_PROCESS_ID = regex(r"==\d{1,7}==|' \(\d{1,7}\) |\(node:\d{1,7}\)|\[\d{3,7}\]: ")
_TEMPORARY_NAME = regex(r"/(?:tmp\.?\w{8,10}|pytest-\d{1,6}|tmp/[\w-]{1,60}-\w{8}(?=/))\b")
_MARKER = regex(r'\[ref=\w{1,12}\]|id=\\?"[0-9a-f]{8,32}\\?">>>')
"""The number of a page's element, and the id on a fence round untrusted text."""
_MASKED_ID = regex(r"(?<=.)\[masked:(?!assignment|url_password)\w{1,30}\]#[a-z]{8}")
"""A machine-made secret beside other text: without its mask it would count as a fresh id."""
_DIGIT = regex(r"\d")
_ENCODE = json.JSONEncoder(sort_keys=True, default=str, ensure_ascii=False).encode
_WORD = regex(r"[\w@./:-]{3,}")


def digest(label: object, content: object) -> int:
    """A key that is the same in every process."""
    data = f"{label}\0{content}".encode("utf-8", "surrogatepass")
    return int.from_bytes(blake2b(data, digest_size=8).digest())


def steady_call(args: Any) -> str:
    """The arguments without those that only label the attempt. An id that names an item stays."""
    try:
        text = _named_values(args) if isinstance(args, dict) else _ENCODE(args)
    except (TypeError, ValueError, RecursionError):
        return str(id(args))
    if len(text) < LONGEST_LABELLED_CALL and _ATTEMPT_HINT.search(text.lower()):
        return _ATTEMPT_IN_TEXT.sub("#", text)
    return text


def _named_values(args: dict[Any, Any]) -> str:
    skipped = _COMMAND_LABELS if "command" in args else _ATTEMPT_ARGUMENTS
    if "element" in args:  # a page numbers its elements afresh each time
        skipped |= {"ref"}
    named = [
        f"{key}={value.strip() if key == 'command' else value}"
        if type(value) is str
        else f"{key}:{_ENCODE(value)}"
        for key, value in args.items()
        if plain_name(str(key)) not in skipped
    ]
    return "\0".join(sorted(named))


def steady_result(text: str) -> str:
    """The text without timestamps, durations, fresh ids, attempt counters and loop warnings."""
    if len(text) <= 2 * EDGE:
        return _cleaned(text)
    # Cut at line ends where there are any, so that noise of another length does not move the cut.
    head = text.find("\n", EDGE // 8, EDGE) + 1 or EDGE
    tail = text.rfind("\n", -EDGE, -EDGE // 4) + 1 or len(text) - EDGE
    start, end = _cleaned(text[:head]), _cleaned(text[tail:])
    return "".join(f"{start}{text[head:tail].lower()}{end}".split())


def in_any_order(text: str) -> str:
    """Tests and compilers that work in parallel report in another order each time."""
    return "\n".join(sorted(text.split("\n")))


def without_echoes(text: str, values: Iterable[str]) -> str:
    """The text without the words that it repeats from the call's arguments."""
    echoed = {word.strip(".:") for value in values for word in _WORD.findall(value[:500].lower())}
    echoed = {word for word in echoed if not word.isalpha()} | {
        value.lower() for value in values if len(value) < 80
    }
    return _WORD.sub(lambda word: "#" if word[0].strip(".:") in echoed else word[0], text)


def _cleaned(text: str) -> str:
    text = text.lower()
    if "loop" in text or "identical" in text or "no progress" in text or "same " in text:
        text = _LOOP_WARNING.sub("", text) or text
    if "tokens:" in text and "context:" in text:
        text = _OWN_USAGE.sub("", text)
    if "/tmp" in text or "/pytest-" in text:
        text = _TEMPORARY_NAME.sub("/#", text)
    if "[ref=" in text or ">>>" in text:
        text = _MARKER.sub("#", text)
    if "[masked:" in text:
        text = _MASKED_ID.sub("#", text)
    return (_without_fresh_numbers(text) if _DIGIT.search(text) else text).strip()


def _without_fresh_numbers(text: str) -> str:
    if "==" in text or "(" in text or "]: " in text:
        text = _BARE_PROCESS_ID.sub("#", text)
    text = _MOMENT_OR_SPAN.sub("#", text)
    if _OPAQUE_HINT.search(text):
        ids = set(_OPAQUE.findall(text))
        if 0 < len(ids) <= MOST_FRESH_IDS and text.strip() not in ids:
            text = _OPAQUE.sub("#", text)
    if any(hint in text for hint in _LABEL_HINTS):
        text = _LABELLED.sub(r"\1#", text)
        if "pid#" in text:
            text = _PROCESS_NAME.sub("", text)
    return text
