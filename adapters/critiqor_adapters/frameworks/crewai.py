"""CrewAI, through its event bus."""

import weakref
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import cache
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.sdk.adapter import Adapter, Detach, Reporter
from critiqor.sdk.errors import CallRefused, RunStopped
from critiqor.sdk.recording import delayed_sources
from critiqor.sdk.values import first_of
from critiqor_adapters.frameworks.hooks import remember, unsupported

FLUSH_SECONDS = 5

# The bus is global, so one listener serves every crew and finds the reporter by the agent's or task's id.
_reporters: dict[str, Reporter] = {}
_scopes: dict[str, str] = {}
_failed_calls: dict[str, None] = {}
_refusal: ContextVar[str | None] = ContextVar("critiqor_refusal", default=None)


class CrewAI(Adapter):
    framework = "crewai"
    packages = ("crewai",)

    def attach(self, agent: Any, report: Reporter) -> Detach:
        if not (hasattr(agent, "tasks") or hasattr(agent, "role")):
            raise unsupported(agent, "a Crew or an Agent")
        _listen()
        members = [agent, *getattr(agent, "agents", ()), *getattr(agent, "tasks", ())]
        ids = [str(member.id) for member in members]
        _reporters.update(dict.fromkeys(ids, report))
        return weakref.finalize(agent, _forget, ids, report)

    def call(self, agent: Any, prompt: Any, /, *args: Any, **kwargs: Any) -> Any:
        """A crew takes inputs for its tasks' templates; plain text fills `{prompt}`."""
        if not hasattr(agent, "tasks"):
            return agent.kickoff(prompt, *args, **kwargs)
        inputs = prompt if isinstance(prompt, Mapping) else {"prompt": prompt}
        return agent.kickoff({**inputs, **kwargs.pop("inputs", {})}, *args, **kwargs)


def _forget(ids: list[str], report: Reporter) -> None:
    for known in ids:
        if _reporters.get(known) is report:
            del _reporters[known]


@cache
def _listen() -> None:
    from crewai import events, hooks

    def subscribe(kind: Any, translate: Callable[[Reporter, Any], None]) -> None:
        # Async handlers run one after another on the bus's loop; plain ones race in a thread pool.
        async def handle(source: Any, event: Any) -> None:
            if report := _reporter_of(source, event):
                report.shielded(translate)(report, event)

        events.crewai_event_bus.on(kind)(handle)

    for name, translate in _TRANSLATIONS.items():
        subscribe(getattr(events, name), translate)
    hooks.register_before_llm_call_hook(_before_model)
    hooks.register_before_tool_call_hook(_before_tool)
    hooks.register_after_tool_call_hook(_after_tool)
    delayed_sources.add(lambda: _reporters and events.crewai_event_bus.flush(FLUSH_SECONDS))


def _before_model(context: Any) -> None:
    from crewai.hooks.dispatch import HookAborted

    if objection := _objection(context):
        raise HookAborted(str(objection)) from objection  # any other exception of a hook's is swallowed


def _before_tool(context: Any) -> bool | None:
    if objection := _objection(context, context.tool_name, context.tool_input):
        _refusal.set(str(objection))
        return False
    return None


def _after_tool(context: Any) -> str | None:
    """CrewAI itself tells the model only that a hook blocked the call."""
    reason = _refusal.get()
    _refusal.set(None)
    return reason


def _objection(context: Any, *call: Any) -> CritiqorError | None:
    try:
        if report := _reporters.get(str(first_of(context.agent, "id"))):
            report.permit(*call)
    except (CallRefused, RunStopped) as objection:
        return objection
    return None


def _reporter_of(source: Any, event: Any) -> Reporter | None:
    """A model call that names no agent, such as a forced final answer, goes by the event that encloses it."""
    named = (event.agent_id, event.task_id, first_of(source, "id"), first_of(first_of(event, "agent"), "id"))
    for owner in map(str, (*named, _scopes.get(event.parent_event_id))):
        if report := _reporters.get(owner):
            if type(event).__name__.endswith(("ExecutionStartedEvent", "FlowStartedEvent")):
                remember(_scopes, event.event_id, owner)
            return report
    return None


def _common(event: Any) -> dict[str, Any]:
    return {"time": event.timestamp, "agent": event.agent_role or first_of(first_of(event, "agent"), "role")}


def _task_started(report: Reporter, event: Any) -> None:
    prompt = first_of(first_of(event, "task"), "description") or first_of(event, "messages")
    report("agent_start", prompt=prompt, **_common(event))


def _task_ended(report: Reporter, event: Any) -> None:
    report(
        "agent_finish", response=first_of(event, "output"), error=first_of(event, "error"), **_common(event)
    )


def _tool_started(report: Reporter, event: Any) -> None:
    report("tool_start", tool=event.tool_name, args=event.tool_args, call_id=event.event_id, **_common(event))


def _tool_ended(report: Reporter, event: Any) -> None:
    error = first_of(event, "error") or bool(first_of(event, "failure"))
    outcome = {"output": first_of(event, "output"), "error": error}
    report("tool_end", tool=event.tool_name, call_id=event.started_event_id, **outcome, **_common(event))


def _model_started(report: Reporter, event: Any) -> None:
    report("model_start", model=event.model, time=event.timestamp)


def _model_answered(report: Reporter, event: Any) -> None:
    report("llm_call", model=event.model, usage=event.usage or {}, **_common(event))


def _model_failed(report: Reporter, event: Any) -> None:
    if event.call_id in _failed_calls:  # each layer of a provider's client reports the same failure
        return
    remember(_failed_calls, event.call_id, None)
    report("error", error=event.error, origin="provider", **_common(event))


def _scope_opened(report: Reporter, event: Any) -> None:
    """An agent's executor is a flow. Its events matter only as the parents of others."""


_TRANSLATIONS = {
    "FlowStartedEvent": _scope_opened,
    "MethodExecutionStartedEvent": _scope_opened,
    "AgentExecutionStartedEvent": _task_started,
    "AgentExecutionCompletedEvent": _task_ended,
    "AgentExecutionErrorEvent": _task_ended,
    "LiteAgentExecutionStartedEvent": _task_started,
    "LiteAgentExecutionCompletedEvent": _task_ended,
    "LiteAgentExecutionErrorEvent": _task_ended,
    "ToolUsageStartedEvent": _tool_started,
    "ToolUsageFinishedEvent": _tool_ended,
    "ToolUsageErrorEvent": _tool_ended,
    "LLMCallStartedEvent": _model_started,
    "LLMCallCompletedEvent": _model_answered,
    "LLMCallFailedEvent": _model_failed,
}
