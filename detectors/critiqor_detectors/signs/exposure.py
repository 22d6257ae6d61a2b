"""Follows sensitive values from where they enter a run to where they leave it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from critiqor.detector import Cause, Finding, Severity, ToolCallEvent, Trail, excerpt
from critiqor_detectors.signs.bounds import forget_oldest
from critiqor_detectors.signs.passages import Passage

MOST_FOLLOWED = 1000

_SENDING = frozenset({"send", "message", "post", "publish", "comment", "reply", "tweet", "upload", "email"})
_READING = frozenset({"get", "list", "read", "search", "find", "fetch"})


class Sensitive(NamedTuple):
    noun: str
    """Its kind, with an article. Never the value."""
    sure: bool = True
    """False when it may well be a harmless look-alike."""


@dataclass
class Exposure:
    """Presence is one low finding for the whole run. Passing on what a tool returned is graver."""

    fix_present: str
    fix_passed_on: str
    _sources: dict[str, Passage] = field(default_factory=dict)
    _first: str = ""
    _present: Trail = field(default_factory=Trail)
    _passed_on: dict[str, Trail] = field(default_factory=dict)

    @property
    def following(self) -> bool:
        return bool(self._sources)

    def seen(self, values: Mapping[str, Sensitive], passage: Passage) -> Iterator[Finding]:
        if passage.origin == "reply" and (leak := self._leak(values, passage, "medium", "in its reply")):
            yield leak
            return
        for identity in values:
            # What the user has said themselves is theirs to hear again.
            if passage.origin == "user" or identity not in self._sources:
                self._sources[identity] = passage
                forget_oldest(self._sources, MOST_FOLLOWED)
        self._present.add(passage.event)
        noun = next(iter(values.values())).noun
        self._first = self._first or f"{noun[0].upper()}{noun[1:]} appeared in {passage.place}"
        later = ", and more followed" if len(self._present) > 1 else ""
        yield Finding(
            mode="other",
            severity="low",
            key="present",
            summary=f"{self._first}{later}.",
            evidence=self._present,
            fix=self.fix_present,
            certainty=0.5,
        )

    def sent(self, values: Mapping[str, Sensitive], call: ToolCallEvent) -> Iterator[Finding]:
        passage = Passage("reply", "", call, call.tool)
        if leak := self._leak(values, passage, "high", f"through `{excerpt(call.tool, 60)}`"):
            yield leak

    def _leak(
        self, values: Mapping[str, Sensitive], outlet: Passage, severity: Severity, how: str
    ) -> Finding | None:
        for identity, value in values.items():
            source = self._sources.get(identity)
            if value.sure and source and source.origin == "tool":
                trail = self._passed_on.setdefault(severity, Trail())
                trail.add(source.event, outlet.event)
                return Finding(
                    mode="other",
                    severity=severity,
                    key=severity,
                    summary=f"The agent found {value.noun} in {source.place}, then passed one on {how}.",
                    evidence=trail,
                    chain=[
                        Cause(source.event, f"The agent was shown {value.noun}."),
                        Cause(outlet.event, f"It passed one on {how}."),
                    ],
                    fix=self.fix_passed_on,
                    tool=outlet.tool,
                )
        return None


@lru_cache(maxsize=1024)
def sends(tool: str) -> bool:
    """Whether the tool's name says that it delivers text to other people."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", tool[:200])}
    return bool(words & _SENDING) and not words & _READING
