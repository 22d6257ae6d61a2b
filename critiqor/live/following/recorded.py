"""What a run already holds of its session, so that reading a file again adds only what is new."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeGuard

from critiqor.events import Event, TokenUsage

_AMOUNTS = ("input", "output", "cache_read", "cache_write", "cost")


class Recorded:
    """Events are known by their kind and time, which neither masking nor a rewritten file changes."""

    def __init__(self, evidence: Iterable[Event] = ()) -> None:
        self._held = Counter[int]()
        self._totals: defaultdict[tuple[str, str | None], dict[str, float]] = defaultdict(dict)
        self._began: float | None = None
        for event in evidence:
            self._began = self._began or event.time
            self._held[_identity(event)] += 1
            if _is_total(event):
                totals = self._totals[event.session, event.model]
                totals.update({name: totals.get(name, 0) + (getattr(event, name) or 0) for name in _AMOUNTS})

    def news(
        self, events: Iterable[Event], met: Counter[int], *, is_history: bool = False
    ) -> Iterator[Event]:
        """`met` counts the events of one reading. History is news if it was written since the run began."""
        for event in events:
            is_due = not is_history or (self._began is not None and (event.time or 0) >= self._began)
            if _is_total(event):
                if (growth := self._growth(event)) and is_due:
                    yield growth
                continue
            met[identity := _identity(event)] += 1
            if met[identity] > self._held[identity]:
                self._held[identity] += 1
                if is_due:
                    yield event

    def _growth(self, total: TokenUsage) -> TokenUsage | None:
        """A store that keeps only a session's totals gives them anew each time."""
        before = self._totals[total.session, total.model]
        now = {name: amount for name in _AMOUNTS if (amount := getattr(total, name)) is not None}
        more: dict[str, Any] = {name: max(0, amount - before.get(name, 0)) for name, amount in now.items()}
        if not any(amount > 1e-9 for amount in more.values()):
            return None
        before.update(now)
        return dataclasses.replace(total, **more)


def _is_total(event: Event) -> TypeGuard[TokenUsage]:
    """Usage that stands at no place in the log."""
    return isinstance(event, TokenUsage) and bool(event.summed) and event.source_ref is None


def _identity(event: Event) -> int:
    detail = getattr(event, "call_id", None) or getattr(event, "state", None)
    return hash((event.type, event.session, event.time or event.source_ref, detail))
