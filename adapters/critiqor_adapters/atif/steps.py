"""The steps of one ATIF trajectory as events."""

import re
from collections.abc import Iterator
from typing import Any

from critiqor.importer import ContextEvent, Event, Message, Record, StateTransition, TokenUsage, ToolCallEvent
from critiqor.lazy_regex import regex
from critiqor.reading.usage import token_usage
from critiqor_adapters.atif.observations import observed
from critiqor_adapters.chat.handover import place_of
from critiqor_adapters.claude_code.prompts import prompt_events
from critiqor_adapters.content import text_of, without_reasoning
from critiqor_adapters.values import amount, decoded, first, keyword, label, mapping, objects, seconds

_CACHE_WRITES = ("cache_creation_input_tokens", "cache_write_input_tokens", "cache_write_tokens")
_TASK_IN_TERMINUS_PROMPT = regex(r"\nTask Description:\n(.*?)(?:\nCurrent terminal state:\n|\Z)", re.DOTALL)


class Steps:
    """Holds back a text without calls, since only the next step shows whether it was the reply."""

    def __init__(self, model: str | None, place: dict[str, Any]) -> None:
        self._model = model
        self._place = place
        self._reply: Message | None = None
        self._held: list[Event] = []
        self._compacted = False

    def take(self, record: Record) -> Iterator[Event]:
        step = record.value
        common = {**self._place, "time": seconds(step.get("timestamp")), "source_ref": record.ref}
        if mapping(step.get("extra")).get("is_sidechain") and "parent" not in common:
            common |= {"session": "sidechain", "parent": common["session"] or "main", "trigger": "subagent"}
        source, text = keyword(step["source"]), text_of(step.get("message"))
        follows_compaction, self._compacted = self._compacted, False
        if source == "agent":
            yield from self._agent(step, without_reasoning(text), common)
        elif source not in ("user", "system"):
            raise ValueError(f"its source, {source!r}, is unknown")
        elif source == "system" and _is_compaction(step, text):
            self._compacted = True
            yield from self._release()
            yield ContextEvent(action="compaction", **common)
        elif source == "system" or follows_compaction:  # the summary is handed back in the user's role
            self._held += [Message(role="system", text=text, **common)] if text else []
        else:
            yield from self.end_turn()
            task = _TASK_IN_TERMINUS_PROMPT.search(text)
            yield from prompt_events(task[1] if task else text, common)

    def end_turn(self) -> Iterator[Event]:
        if reply := self._reply:
            reply.final = True
            self._held.append(StateTransition(state="turn_end", details={"outcome": "ok"}, **place_of(reply)))
        yield from self._release()

    def _release(self) -> list[Event]:
        held, self._held, self._reply = self._held, [], None
        return held

    def _agent(self, step: dict[str, Any], text: str, common: dict[str, Any]) -> Iterator[Event]:
        calls = [_call(call, common) for call in objects(step.get("tool_calls"))]
        results = list(observed(step, calls, common))
        if calls and text.startswith(f"Executed {calls[0].tool} "):  # the converter's words, not the agent's
            text = ""
        if calls or results or text.strip():
            yield from self._release()
        if usage := usage_in(
            mapping(step.get("metrics")), label(step.get("model_name")) or self._model, common
        ):
            self._held.append(usage)
        if text.strip():
            self._held.append(message := Message(role="assistant", text=text, final=False, **common))
            goes_on = calls or results or mapping(step.get("extra")).get("stop_reason") == "tool_use"
            self._reply = None if goes_on else message
        self._held += [*calls, *results]


def usage_in(metrics: dict[str, Any], model: str | None, common: dict[str, Any]) -> TokenUsage | None:
    details = {
        "cached_tokens": metrics.get("cached_tokens"),
        "cache_write_tokens": first(mapping(metrics.get("extra")), *_CACHE_WRITES),
    }
    counts = {name: metrics.get(name) for name in ("prompt_tokens", "completion_tokens")}
    cost = amount(metrics.get("cost_usd"))
    return token_usage(counts | {"prompt_tokens_details": details}, model=model, cost=cost, **common)


def _call(call: dict[str, Any], common: dict[str, Any]) -> ToolCallEvent:
    args = decoded(call.get("arguments"))
    if isinstance(typed := mapping(args).get("keystrokes"), str):  # Terminus types into a terminal
        args = {"command": typed.removesuffix("\n")} if typed.strip() else args
    tool = label(call.get("function_name")) or "unknown tool"
    return ToolCallEvent(call_id=label(call.get("tool_call_id")), tool=tool, args=args, **common)


def _is_compaction(step: dict[str, Any], text: str) -> bool:
    management = mapping(mapping(step.get("extra")).get("context_management"))
    return management.get("type") == "compaction" or text.startswith("Performed context summarization")
