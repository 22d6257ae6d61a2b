"""Telling a call that changed a record from one that read it, by comparing two views of the record."""

import json
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from critiqor.detector import Step

VIEWS_KEPT = 40
LONGEST_VIEW = 20_000


class Change(NamedTuple):
    step: Step
    fields: dict[str, tuple[Any, Any]]
    """The old and the new value of each field that differs."""


class Records:
    """The latest results that show a record. They are only parsed when a change is asked for."""

    def __init__(self) -> None:
        self._views: deque[tuple[str, Step]] = deque(maxlen=VIEWS_KEPT)

    def add(self, step: Step) -> str | None:
        """Keeps the result if it shows a record, and gives that record's id."""
        text = step.output.text
        name = record_name(step) if text.startswith("{") and len(text) < LONGEST_VIEW else None
        if name:
            self._views.append((name, step))
        return name

    def changes(self, name: str) -> Iterator[Change]:
        """The agent's latest changes to a record, newest first."""
        views = [step for held, step in self._views if held == name][-4:]
        for before, after in reversed(list(pairwise(views))):
            # A call that was made before and now answers differently shows someone else's change.
            if any(view.call_key == after.call_key and view.call.seq < after.call.seq for view in views):
                continue
            old, new = _fields(before), _fields(after)
            fields = {key: (old.get(key), value) for key, value in new.items() if old.get(key) != value}
            is_another = any(key.endswith("id") and was for key, (was, _) in fields.items())
            if fields and old and old.keys() <= new.keys() and not is_another:
                yield Change(after, fields)


def record_name(step: Step) -> str | None:
    return next((value for name, value in step.arguments.values if name.endswith("id")), None)


def _fields(step: Step) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(step.output.text)
    except (ValueError, RecursionError):
        return {}
    return fields
