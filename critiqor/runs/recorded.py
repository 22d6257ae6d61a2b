"""What a run already holds of its session, so that reading a file again adds only what is new."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

from critiqor.events import Event, StateTransition, TokenUsage

EARLIER_USAGE = "earlier_usage"

_AMOUNTS = ("input", "output", "cache_read", "cache_write", "cost")


class Recorded:
    """Events are known by their kind and time, which neither masking nor a rewritten file changes."""

    def __init__(self, evidence: Iterable[Event] = ()) -> None:
        self._held = Counter[int]()
        self._totals: defaultdict[tuple[str, str | None], dict[str, float]] = defaultdict(dict)
        self._began: float | None = None
        self._earlier: list[Event] = []
        """What the totals stood at before the run, for the run to remember."""
        for event in evidence:
            self._began = self._began or event.time
            self._held[_identity(event)] += 1
            if _is_total(event):
                self._add(event.session, event.model, vars(event))
            elif isinstance(event, StateTransition) and event.state == EARLIER_USAGE:
                self._add(event.session, event.details.get("model"), event.details)

    def holds(self, event: Event) -> bool:
        return _identity(event) in self._held

    def news(self, events: Iterable[Event], met: Counter[int], *, is_history: bool = False) -> list[Event]:
        """`met` counts the events of one reading. History is news if it was written since the run began."""
        news = []
        for event in events:
            is_due = not is_history or (self._began is not None and (event.time or 0) >= self._began)
            if not _is_total(event):
                met[identity := _identity(event)] += 1
                if met[identity] > self._held[identity]:
                    self._held[identity] += 1
                    news += [event] * is_due
            elif (growth := self._growth(event)) and is_due:
                news.append(growth)
            elif growth:
                details = {name: getattr(growth, name) for name in ("model", *_AMOUNTS)}
                self._earlier.append(
                    StateTransition(
                        state=EARLIER_USAGE, details=details, session=event.session, parent=event.parent
                    )
                )
        if news:
            news, self._earlier = news + self._earlier, []
        return news

    def _add(self, session: str, model: str | None, amounts: Mapping[str, Any]) -> None:
        totals = self._totals[session, model]
        totals.update({name: totals.get(name, 0) + (amounts.get(name) or 0) for name in _AMOUNTS})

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
