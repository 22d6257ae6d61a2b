"""The agent's own to-do list."""

from dataclasses import dataclass
from typing import Any

from critiqor.facts.step import Step

MOST_ITEMS = 100

_TEXT_KEYS = ("content", "step", "subject", "title", "description", "text", "task")
_OPEN = frozenset({"pending", "in_progress", "in-progress", "todo", "open", "not_started", "not-started"})


@dataclass(frozen=True, slots=True)
class Plan:
    items: dict[str, tuple[str, bool]]
    """The text of each item and whether it is still open, by its id."""
    step: Step
    """The call that last changed it."""

    @property
    def open(self) -> list[str]:
        return [text for text, is_open in self.items.values() if is_open]


def revised(plan: Plan | None, step: Step) -> Plan | None:
    """A call gives the whole list, adds one item, or changes the status of one."""
    args = step.call.args
    if step.failed or not isinstance(args, dict):
        return plan
    items = dict(plan.items) if plan else {}
    whole = next((value for value in args.values() if _is_list_of_items(value)), None)
    if whole is not None:
        items = items if args.get("merge") else {}
        for number, item in enumerate(whole[:MOST_ITEMS], 1):
            _put(items, str(item.get("id", number)), item)
    elif (name := step.arguments.first(("taskid", "id"))) and "status" in args:
        _put(items, name, args)
    elif _text(args) and len(items) < MOST_ITEMS:
        _put(items, str(len(items) + 1), args)
    else:
        return plan
    return Plan(items, step)


def _is_list_of_items(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _put(items: dict[str, tuple[str, bool]], name: str, item: dict[str, Any]) -> None:
    text = _text(item) or items.get(name, (f"item {name}",))[0]
    items[name] = text, str(item.get("status", "pending")).lower() in _OPEN


def _text(item: dict[str, Any]) -> str:
    return next((item[key][:300] for key in _TEXT_KEYS if isinstance(item.get(key), str)), "")
