"""The OpenAI Agents SDK, through `Agent.hooks`."""

from collections.abc import Callable, Iterator
from typing import Any

from critiqor.sdk.adapter import Adapter, Detach, Reporter
from critiqor.sdk.values import first_of
from critiqor_adapters.frameworks.hooks import Requests, unsupported

# The SDK catches a tool's exception, and its hooks see only the text that the model is given in its place.
_TOOL_FAILED = ("An error occurred while running the tool", "An error occurred while parsing tool arguments")
_HOOKS = ("on_start", "on_end", "on_handoff", "on_tool_start", "on_tool_end", "on_llm_start", "on_llm_end")


class OpenAIAgents(Adapter):
    framework = "openai-agents"
    packages = ("agents",)

    def recognizes(self, agent: object) -> bool:
        # Many projects have a package of their own named `agents`.
        return any((k.__module__, k.__name__) == ("agents.agent", "AgentBase") for k in type(agent).__mro__)

    def attach(self, agent: Any, report: Reporter) -> Detach:
        from agents import Agent

        if not isinstance(agent, Agent):
            raise unsupported(agent, "an Agent")
        callbacks = _Callbacks(report)
        before = [(member, member.hooks) for member in _with_handoffs(agent, set())]
        for member, own in before:
            # An agent that others hand over to may be watched already; it reports once.
            member.hooks = _hooks(callbacks, report, getattr(own, "users_own", own))

        def detach() -> None:
            for member, own in before:
                member.hooks = own

        return detach

    def call(self, agent: Any, prompt: Any, /, *args: Any, **kwargs: Any) -> Any:
        from agents import Runner

        return Runner.run(agent, prompt, *args, **kwargs)

    def async_call(self, agent: Any) -> Callable[..., Any]:
        return lambda *args, **kwargs: self.call(agent, *args, **kwargs)


def _with_handoffs(agent: Any, seen: set[int]) -> Iterator[Any]:
    if hasattr(agent, "hooks") and id(agent) not in seen:
        seen.add(id(agent))
        yield agent
        for target in agent.handoffs:
            reference = getattr(target, "_agent_ref", None)  # how a Handoff object knows its agent
            yield from _with_handoffs(reference() if reference else target, seen)


def _hooks(callbacks: "_Callbacks", report: Reporter, users_own: Any) -> Any:
    from agents import AgentHooks

    def chained(name: str) -> Callable[..., Any]:
        ours = report.shielded(getattr(callbacks, name))

        async def hook(*args: Any, **kwargs: Any) -> None:
            callbacks.permit(name, *args)
            ours(*args, **kwargs)
            if users_own is not None:
                await getattr(users_own, name)(*args, **kwargs)

        return hook

    hooks = AgentHooks()
    vars(hooks).update({name: chained(name) for name in _HOOKS}, users_own=users_own)
    return hooks


class _Callbacks:
    def __init__(self, report: Reporter) -> None:
        self._report = report
        self._requests = Requests(report)

    def permit(self, hook: str, context: Any = None, agent: Any = None, tool: Any = None, *more: Any) -> None:
        if hook == "on_llm_start":
            self._report.permit()
        elif hook == "on_tool_start":
            self._requests.started(first_of(context, "tool_call_id"))
            self._report.permit(first_of(tool, "name"), first_of(context, "tool_arguments"))

    def on_start(self, context: Any, agent: Any) -> None:
        if not context.usage.requests:  # it also fires after a handoff
            self._report("agent_start", prompt=getattr(context, "turn_input", None), agent=agent.name)

    def on_end(self, context: Any, agent: Any, output: Any) -> None:
        self._report("agent_finish", response=output, agent=agent.name)

    def on_handoff(self, context: Any, agent: Any, source: Any) -> None:
        self._report("agent_step", handoff_to=agent.name, agent=source.name)

    def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, input_items: Any) -> None:
        for item in input_items:
            if first_of(item, "type") == "function_call_output":
                output = item["output"]
                self._requests.answered(item["call_id"], output, failed="not found" in str(output)[:200])
        self._report("model_start", model=_model_name(agent))

    def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        self._report("llm_call", model=_model_name(agent), usage=response.usage, agent=agent.name)
        for item in response.output:
            if item.type == "function_call":
                self._requests.asked(item.call_id, tool=item.name, args=item.arguments, agent=agent.name)

    def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        call_id, args = first_of(context, "tool_call_id"), first_of(context, "tool_arguments")
        self._report("tool_start", tool=tool.name, call_id=call_id, args=args, agent=agent.name)

    def on_tool_end(self, context: Any, agent: Any, tool: Any, result: Any) -> None:
        failed = isinstance(result, str) and result.startswith(_TOOL_FAILED)
        call_id = first_of(context, "tool_call_id")
        self._report(
            "tool_end", tool=tool.name, call_id=call_id, output=result, error=failed, agent=agent.name
        )


def _model_name(agent: Any) -> Any:
    return agent.model if isinstance(agent.model, str) else first_of(agent.model, "model")
