"""What the framework adapters share."""

from collections.abc import Callable
from typing import Any

from critiqor.sdk.adapter import Detach, Reporter
from critiqor.sdk.errors import UnsupportedAgent

MOST_REMEMBERED = 1000


def unsupported(agent: object, expected: str) -> UnsupportedAgent:
    return UnsupportedAgent(f"Critiqor cannot observe a {type(agent).__name__}. Attach it to {expected}.")


def intercept(agent: object, wrappers: dict[str, Callable[[Any], Any]]) -> Detach:
    """Wraps methods of this one object, leaving its class alone."""
    attributes = vars(agent)
    own = {name: attributes[name] for name in wrappers if name in attributes}
    attributes.update({name: wrap(getattr(agent, name)) for name, wrap in wrappers.items()})

    def detach() -> None:
        for name in wrappers:
            vars(agent).pop(name, None)
        vars(agent).update(own)

    return detach


def remember(recent: dict[Any, Any], key: object, value: object) -> None:
    recent[key] = value
    if len(recent) > MOST_REMEMBERED:
        recent.pop(next(iter(recent)), None)


class Requests:
    """Calls that the model asked for. One to an unknown tool never reaches a tool hook, yet it is a call."""

    def __init__(self, report: Reporter) -> None:
        self._report = report
        self._waiting: dict[str, dict[str, Any]] = {}

    def asked(self, call_id: str, **call: Any) -> None:
        remember(self._waiting, call_id, call)

    def started(self, call_id: str | None) -> None:
        self._waiting.pop(call_id or "", None)

    def answered(self, call_id: str, output: object, *, failed: bool) -> None:
        """Reports the call and its answer, unless a tool hook already has."""
        if call := self._waiting.pop(call_id, None):
            self._report("tool_start", call_id=call_id, **call)
            self._report("tool_end", call_id=call_id, output=output, error=failed, **call)
