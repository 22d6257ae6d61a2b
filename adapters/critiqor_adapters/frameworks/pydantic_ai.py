"""PydanticAI, through a capability's lifecycle hooks."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from critiqor.sdk.adapter import Adapter, Detach, Reporter
from critiqor.sdk.errors import CallRefused
from critiqor_adapters.frameworks.hooks import Requests, intercept, unsupported

# Raised to pause a run for approval or an outside result
_PAUSES = ("CallDeferred", "ApprovalRequired")


class PydanticAI(Adapter):
    framework = "pydantic-ai"
    packages = ("pydantic_ai",)

    def attach(self, agent: Any, report: Reporter) -> Detach:
        if not hasattr(agent, "iter"):
            raise unsupported(agent, "an Agent")
        observer = _observer_type(report)

        def with_observer(method: Callable[..., Any]) -> Callable[..., Any]:
            @wraps(method)
            def iterate(*args: Any, capabilities: Any = None, **kwargs: Any) -> Any:
                return method(*args, capabilities=[*(capabilities or ()), observer()], **kwargs)

            return iterate

        # An agent's own capabilities are fixed when it is made, but every way to run it goes through iter.
        return intercept(agent, {"iter": with_observer})

    def async_call(self, agent: Any) -> Any:
        return agent.run


def _observer_type(report: Reporter) -> Any:
    from pydantic_ai.capabilities import AbstractCapability

    hooks = _Hooks(report)
    names = ("wrap_run", "wrap_model_request", "wrap_tool_execute")
    return type("CritiqorObserver", (AbstractCapability,), {name: getattr(hooks, name) for name in names})


class _Hooks:
    def __init__(self, report: Reporter) -> None:
        self._report = report
        self._requests = Requests(report)

    async def wrap_run(self, ctx: Any, *, handler: Any) -> Any:
        self._report("agent_start", prompt=ctx.prompt, agent=_name(ctx))
        try:
            result = await handler()
        except BaseException as error:
            self._report.raised(error)
            raise
        self._report("agent_finish", response=getattr(result, "output", None), agent=_name(ctx))
        return result

    async def wrap_model_request(self, ctx: Any, *, request_context: Any, handler: Any) -> Any:
        self._report.permit()
        self._report.shielded(self._before_model)(request_context)
        try:
            response = await handler(request_context)
        except Exception as error:
            self._report("error", error=error, origin="provider")
            raise
        self._report.shielded(self._after_model)(response, _name(ctx))
        return response

    async def wrap_tool_execute(self, ctx: Any, *, call: Any, handler: Any, args: Any, **more: Any) -> Any:
        step = {"tool": call.tool_name, "call_id": call.tool_call_id, "agent": _name(ctx)}
        self._requests.started(call.tool_call_id)
        try:
            self._report.permit(call.tool_name, call.args)
        except CallRefused as refusal:
            return str(refusal)
        self._report("tool_start", args=call.args, **step)
        try:
            output = await handler(args)
        except BaseException as error:
            self._report(
                "tool_end", **{"output" if type(error).__name__ in _PAUSES else "error": error}, **step
            )
            raise
        self._report("tool_end", output=output, **step)
        return output

    def _before_model(self, request: Any) -> None:
        for part in request.messages[-1].parts:
            if part.part_kind in ("retry-prompt", "tool-return"):
                failed = part.part_kind == "retry-prompt" or getattr(part, "outcome", None) == "failed"
                self._requests.answered(part.tool_call_id, part.content, failed=failed)
        self._report("model_start", model=request.model.model_name)

    def _after_model(self, response: Any, agent: str | None) -> None:
        model = {"model": response.model_name, "provider": response.provider_name}
        self._report("llm_call", usage=response.usage, agent=agent, **model)
        for call in response.tool_calls:
            self._requests.asked(call.tool_call_id, tool=call.tool_name, args=call.args, agent=agent)


def _name(ctx: Any) -> str | None:
    return getattr(getattr(ctx, "agent", None), "name", None)
