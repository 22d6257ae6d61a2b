"""The adapter for anything with `on(event, callback)` or `subscribe(event, callback)`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from critiqor.sdk.adapter import Adapter, Detach, Reporter
from critiqor.sdk.errors import UnsupportedAgent
from critiqor.sdk.trace import TRACER_EVENTS
from critiqor.sdk.values import first_method

# What the positional arguments of each event mean
_POSITIONS = {
    "agent_start": ("prompt",),
    "agent_finish": ("response",),
    "tool_start": ("tool", "args"),
    "tool_end": ("tool", "output"),
    "llm_call": ("model", "usage"),
    "retry": ("reason",),
    "error": ("error",),
}


class Emitters(Adapter):
    def recognizes(self, agent: object) -> bool:
        return first_method(agent, "on", "subscribe") is not None

    def attach(self, agent: Any, report: Reporter) -> Detach:
        subscribe = first_method(agent, "on", "subscribe")
        assert subscribe
        callbacks, refusal = {}, None
        for event in TRACER_EVENTS:
            callback = partial(_forward, report, event)
            try:
                subscribe(event, callback)
                callbacks[event] = callback
            except Exception as error:  # an emitter may refuse the events that it never sends
                refusal = error
        if not callbacks:
            raise UnsupportedAgent(
                f"This {type(agent).__name__} accepted none of {', '.join(TRACER_EVENTS)} ({refusal}). "
                "Record its tools with monitor() and wrap_tool() instead."
            ) from refusal

        def detach() -> None:
            if unsubscribe := first_method(agent, "off", "unsubscribe", "remove_listener"):
                for event, callback in callbacks.items():
                    unsubscribe(event, callback)

        return detach


def _forward(report: Reporter, event: str, /, *args: Any, **fields: Any) -> None:
    if (item := report.shielded(_item)(event, args, fields)) is None:
        return
    if event == "tool_start":
        report.permit(item.get("tool"), item.get("args"))
    report(event, **item)
    if event == "llm_call":
        report.permit()


def _item(event: str, args: tuple[Any, ...], fields: dict[str, Any]) -> dict[str, Any]:
    if args and isinstance(args[0], str) and args[0] == event:
        args = args[1:]
    if len(args) == 1 and isinstance(args[0], Mapping):
        given = dict(args[0])
    elif len(args) == 1 and hasattr(args[0], "__dict__") and not isinstance(args[0], BaseException):
        given = vars(args[0])
    else:
        given = dict(zip(_POSITIONS.get(event, ("value",)), args, strict=False))
    return {str(key): value for key, value in {**given, **fields}.items()}
