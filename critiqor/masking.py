"""Masks secrets and cuts long payloads, before an event is stored or sent anywhere.

The OpenClaw plugin's masking.js follows the same rules.
"""

import hashlib
import json
import re
from dataclasses import replace
from typing import Any, TypeVar

from critiqor.events import Event, Payload, ToolCallEvent

LONGEST_TEXT = 64_000
DEEPEST_NESTING = 64

_NO_CREDENTIAL = "".join(
    f"(?<!{word})(?<!{word}[_-])" for word in ("page", "next", "continuation", "sync", "cursor", "max")
)
_SECRET_NAME = (
    r"(?:(?:api|access|private|secret)[_-]?key|secret|passw(?:or)?d|passphrase"
    rf"|(?=token){_NO_CREDENTIAL}token)"
)
_SECRET_KEY = re.compile(rf"(?:{_SECRET_NAME}|authorization|cookie)$", re.IGNORECASE | re.ASCII)
_PLACEHOLDER = re.compile(
    r"[$<{%*\[(]|os\.|process\.|self\.|your[_-]|(?:none|null|true|false)$", re.IGNORECASE
)
_MARKER = re.compile(r"\[masked:([a-z_]{1,30})\]")

# Applied in order, each only to text that holds one of its cues. The group `secret` is what goes.
_RULES = [
    (kind, cues, re.compile(pattern, re.ASCII))
    for kind, cues, pattern in [
        (
            "private_key",
            ("private key",),
            r"(?P<secret>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:[\w+/=\s\\:,]|-(?!-))*+(?:-----END [A-Z ]{0,40}-----)?)",
        ),
        ("aws_key", ("akia", "asia"), r"\b(?P<secret>A[KS]IA[A-Z0-9]{16})\b"),
        (
            "github_token",
            ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
            r"\b(?P<secret>(?:gh[pousr]_|github_pat_)\w{20,}+)",
        ),
        ("slack_token", ("xox", "xapp-"), r"(?<![\w-])(?P<secret>(?:xox[abeprs]|xapp)-[\w-]{10,}+)"),
        ("google_key", ("aiza",), r"(?<![\w-])(?P<secret>AIza[\w-]{35})"),
        (
            "api_key",
            ("sk-", "k_live_", "k_test_", "glpat-", "pypi-", "xai-"),
            r"(?<![\w-])(?P<secret>(?:sk-|[sr]k_(?:live|test)_|glpat-|pypi-(?=Ag)|xai-)[\w-]{20,}+)",
        ),
        ("api_key", ("hf_", "npm_", "gsk_"), r"\b(?P<secret>(?:hf|npm|gsk)_[A-Za-z0-9]{30,}+)"),
        ("telegram_token", (":aa",), r"(?<!\d)(?P<secret>\d{8,10}:AA[\w-]{33})"),
        ("jwt", ("eyj",), r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+)"),
        ("authorization", ("bearer ",), r"(?i:bearer) (?P<secret>[\w.~+/=-]{16,}+)"),
        (
            "authorization",
            ("authorization",),
            r"(?i:authorization[\\\"']{0,2}: ?[\\\"']{0,2}(?:basic|token|bearer)) "
            r"(?P<secret>[\w.~+/=-]{8,}+)",
        ),
        ("url_password", ("://",), r"://[^\s/:@\[]{0,100}+:(?P<secret>[^\s/@]{1,200}+)@"),
        (
            "assignment",
            ("key", "secret", "passw", "passphrase", "token"),
            # After a bare colon or a spaced sign, a value without a digit is a word or a variable.
            rf"(?i:{_SECRET_NAME})"
            r"(?:=|\\?[\"']? {0,3}[:=] {0,3}(?:\\?[\"']|(?=[^\s\"'\\,;&(]{0,80}\d)))"
            r"(?P<secret>[^\s\"'\\,;&=][^\s\"'\\,;&]{5,}+)",
        ),
    ]
]
_CONTENT_FIELDS = ("text", "summary", "args", "message", "reason", "query", "path", "details")

AnEvent = TypeVar("AnEvent", bound=Event)


def protect(event: AnEvent) -> AnEvent:
    """The event without secrets or overlong content: itself if it had none, and otherwise a copy."""
    fields = event.__dict__
    scrubber = _Scrubber()
    changes: dict[str, Any] = {}
    for name in _CONTENT_FIELDS:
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
            # The hash is of the masked text, so that it cannot confirm a guess at a secret.
            hashed = mask(whole)[0] if scrubber.masked else whole
            digest = hashlib.sha256(hashed.encode("utf-8", "replace")).hexdigest()
            changes |= {"size": len(whole), "sha256": digest}
    return replace(event, **changes)


def mask(text: str) -> tuple[str, int]:
    """The text with each secret replaced by `[masked:<kind>]`, and how many there were."""
    if len(text) < 10:
        return text, 0
    total = 0
    lowered = text.lower()
    for kind, cues, pattern in _RULES:
        for cue in cues:
            if cue in lowered:
                text, count = _replaced(text, pattern, f"[masked:{kind}]")
                total += count
                break
    return text, total


def masked_kinds(text: str) -> list[str]:
    """The kinds of secret that have been masked in a text, in order."""
    return _MARKER.findall(text)


def _replaced(text: str, pattern: re.Pattern[str], marker: str) -> tuple[str, int]:
    kept, position = [], 0
    for match in pattern.finditer(text):
        if not _PLACEHOLDER.match(match["secret"]):
            kept.append(text[position : match.start("secret")])
            position = match.end("secret")
    return marker.join([*kept, text[position:]]), len(kept)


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
            entries.append((name, self._field(name, item, depth)))
        return dict(entries) if isinstance(value, dict) else [item for _, item in entries]

    def _field(self, name: object, value: Any, depth: int) -> Any:
        before = self.masked
        clean = self.scrub(value, depth + 1)
        if self.masked > before or not (isinstance(name, str) and isinstance(value, str)) or len(value) < 6:
            return clean
        if not _SECRET_KEY.search(name[-40:]) or _PLACEHOLDER.match(value) or _MARKER.search(value):
            return clean
        self.masked += 1
        return "[masked:assignment]"

    def _text(self, text: str) -> str:
        # Masking comes first, so that the cut cannot leave half a secret that no rule knows.
        text, count = mask(text)
        self.masked += count
        limit = min(LONGEST_TEXT, max(self._room, 200))
        if len(text) > limit:
            self.cut += 1
            half = (limit - 3) // 2  # the end of an output often holds its verdict
            text = f"{text[:half]}\n…\n{text[-half:]}"
        self._room -= len(text)
        return text
