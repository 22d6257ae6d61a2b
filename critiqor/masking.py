"""Masks secrets and cuts long payloads, before an event is stored or sent anywhere."""

import hashlib
import json
import re
from typing import Any, TypeVar

from critiqor.events import Event, Payload, ToolCallEvent

LONGEST_TEXT = 64_000
DEEPEST_NESTING = 64

_SECRET_NAME = (
    r"(?:api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|passw(?:or)?d|passphrase|private[_-]?key"
    r"|(?:access|auth|refresh|bearer|bot|api|session|github|gh|npm|slack|hf|gateway)[_-]?token)"
)
_SECRET_KEY = re.compile(rf"(?:{_SECRET_NAME}|authorization|cookie)$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"[$<{%*\[(]|(?:os\.|process\.|self\.|none$|null$|true$|false$)", re.IGNORECASE)

# Each pattern runs only on text that holds one of its cues, and its group `secret` is what goes.
_PATTERNS = [
    (cues, re.compile(pattern))
    for cues, pattern in [
        (
            ("private key",),
            r"(?P<secret>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:[\w+/=\s\\:,]|-(?!-))*+(?:-----END [A-Z ]{0,40}-----)?)",
        ),
        (
            ("sk-", "k_live_", "k_test_", "xox", "xapp-", "glpat-", "gsk_", "hf_", "npm_", "pypi-", "xai-"),
            r"(?<![\w-])(?P<secret>(?:sk-|[sr]k_(?:live|test)_|xox[abeprs]-|xapp-|glpat-|gsk_|hf_|npm_|pypi-|xai-)"
            r"(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,}+)",
        ),
        (
            ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "akia", "asia", "aiza"),
            r"(?<![\w-])(?P<secret>(?:gh[pousr]_|github_pat_)\w{20,}+|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35})",
        ),
        (("eyj",), r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+)"),
        (("bearer ",), r"(?i:bearer) (?=[\w.~+/=-]{0,80}\d)(?P<secret>[\w.~+/=-]{12,}+)"),
        (
            ("authorization",),
            r"(?i:authorization[\\\"']{0,2}: ?[\\\"']{0,2}(?:basic|token)) (?P<secret>[\w+/=-]{8,}+)",
        ),
        (("@",), r"://[^\s/:@]{0,100}+:(?P<secret>[^\s/@]{1,200}+)@"),
        (
            ("key", "secret", "passw", "passphrase", "token"),
            rf"(?i:{_SECRET_NAME})\\?[\"']? {{0,3}}[:=] {{0,3}}(?P<quote>\\?[\"'])?"
            # Unquoted, a value without a digit is more likely a variable or a word than a secret.
            r"(?(quote)|(?=[^\s\"'\\,;&(]{0,80}\d))(?P<secret>[^\s\"'\\,;&]{6,}+)",
        ),
    ]
]
_TEXT_FIELDS = ("text", "summary", "message", "reason", "query", "path")
_TREE_FIELDS = ("args", "details")

AnEvent = TypeVar("AnEvent", bound=Event)


def protect(event: AnEvent) -> AnEvent:
    """The event without secrets or overlong content: itself if it had none, and otherwise a copy."""
    fields = event.__dict__
    scrubber = _Scrubber()
    changes = {}
    for name in (*_TEXT_FIELDS, *_TREE_FIELDS):
        if value := fields.get(name):
            before = scrubber.changes
            clean = scrubber.scrub(value)
            if scrubber.changes != before:
                changes[name] = clean
    if not changes:
        return event
    if isinstance(event, Payload):
        changes["masked"] = event.masked + scrubber.masked
        if scrubber.cut and event.sha256 is None:
            whole = _content(event)
            changes |= {"size": len(whole), "sha256": _digest(whole)}
    return event.model_copy(update=changes)


def mask(text: str) -> tuple[str, int]:
    """The text with each secret replaced, and how many there were."""
    if len(text) < 10:
        return text, 0
    count = 0

    def replace(match: re.Match[str]) -> str:
        nonlocal count
        if _PLACEHOLDER.match(match["secret"]):
            return match[0]
        count += 1
        start, end = (position - match.start() for position in match.span("secret"))
        return match[0][:start] + _stand_in(match["secret"]) + match[0][end:]

    lowered = text.lower()
    for cues, pattern in _PATTERNS:
        for cue in cues:
            if cue in lowered:
                text = pattern.sub(replace, text)
                break
    return text, count


def _stand_in(secret: str) -> str:
    # Four hex digits keep two attempts with different keys apart, and are too few to recover a secret from.
    return f"[masked:{_digest(secret)[:4]}]"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()


def _content(event: Payload) -> str:
    if not isinstance(event, ToolCallEvent):
        return str(event.__dict__.get("text") or event.__dict__.get("summary") or "")
    try:
        return json.dumps(event.args, ensure_ascii=False, separators=(",", ":"), default=repr)
    except (TypeError, ValueError, RecursionError):
        return repr(_Scrubber().scrub(event.args))


class _Scrubber:
    def __init__(self) -> None:
        self.masked = 0
        self.cut = 0
        self._room = 4 * LONGEST_TEXT  # for all the strings and items of one event together

    @property
    def changes(self) -> int:
        return self.masked + self.cut

    def scrub(self, value: Any, depth: int = 0) -> Any:
        self._room -= 4
        if isinstance(value, str):
            return self._text(value)
        if not isinstance(value, dict | list | tuple):
            return value
        if depth >= DEEPEST_NESTING:
            self.cut += 1
            return "[nested too deeply]"
        entries = []
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if self._room <= 0:
                self.cut += 1
                break
            name = self._text(key) if isinstance(key, str) else key
            entries.append((name, self._named(name, item, depth)))
        return dict(entries) if isinstance(value, dict) else [item for _, item in entries]

    def _named(self, name: object, value: Any, depth: int) -> Any:
        is_secret = isinstance(name, str) and isinstance(value, str) and _SECRET_KEY.search(name[-30:])
        if is_secret and value and not _PLACEHOLDER.match(value):
            self.masked += 1
            return _stand_in(value)
        return self.scrub(value, depth + 1)

    def _text(self, text: str) -> str:
        # Masking comes first, so that the cut cannot leave half a secret that no pattern knows.
        text, count = mask(text)
        self.masked += count
        limit = min(LONGEST_TEXT, max(self._room, 200))
        if len(text) > limit:
            self.cut += 1
            half = (limit - 3) // 2  # the end of an output often holds its verdict
            text = f"{text[:half]}\n…\n{text[-half:]}"
        self._room -= len(text)
        return text
