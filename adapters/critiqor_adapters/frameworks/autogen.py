"""AutoGen AgentChat, through the message streams of its agents and teams."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from functools import wraps
from typing import Any

from critiqor.sdk.adapter import Adapter, Detach, Reporter
from critiqor.sdk.values import first_of
from critiqor_adapters.frameworks.hooks import intercept, remember, unsupported


class AutoGen(Adapter):
    framework = "autogen"
    packages = ("autogen_agentchat",)

    def attach(self, agent: Any, report: Reporter) -> Detach:
        observer = _Observer(report, agent)
        if hasattr(agent, "on_messages_stream"):
            wrappers = {"on_messages_stream": lambda method: observer.stream(observer.held(method))}
            return intercept(agent, {**wrappers, "on_messages": observer.reply})
        if hasattr(agent, "run_stream"):
            # Members work on in the background whatever happens to the team's stream, so each is held itself.
            members = [m for m in getattr(agent, "_participants", ()) if hasattr(m, "on_messages_stream")]
            hooks = [intercept(member, {"on_messages_stream": observer.held}) for member in members]
            hooks.append(intercept(agent, {"run_stream": observer.stream}))
            return lambda: [detach() for detach in hooks]
        raise unsupported(agent, "an AgentChat agent or team")

    def call(self, agent: Any, prompt: Any, /, *args: Any, **kwargs: Any) -> Any:
        return agent.run(*args, task=prompt, **kwargs)

    def async_call(self, agent: Any) -> Callable[..., Any]:
        return lambda *args, **kwargs: self.call(agent, *args, **kwargs)


class _Observer:
    def __init__(self, report: Reporter, agent: Any) -> None:
        self._report = report
        self._models = report.shielded(_model_names)(agent) or {}
        self._seen: dict[str, None] = {}
        self._observe = report.shielded(self._observe_item)

    def stream(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        async def observed(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
            self._observe(args[0] if args else kwargs.get("messages"))
            async with aclosing(method(*args, **kwargs)) as items:
                try:
                    async for item in items:
                        self._observe(item)
                        yield item
                except Exception as error:
                    self._report.raised(error)
                    raise

        return observed

    def held(self, method: Callable[..., Any]) -> Callable[..., Any]:
        """An agent makes its calls, and then asks the model again, only when its stream is read on."""

        @wraps(method)
        async def guarded(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
            self._report.permit()
            async with aclosing(method(*args, **kwargs)) as items:
                async for item in items:
                    if type(item).__name__ == "ToolCallRequestEvent":
                        self._observe(item)
                        for call in item.content:
                            self._report.permit(call.name, call.arguments)
                    elif type(item).__name__ == "ToolCallExecutionEvent":
                        self._observe(item)
                        self._report.permit()
                    yield item

        return guarded

    def reply(self, method: Callable[..., Any]) -> Callable[..., Any]:
        """An agent of the user's own may answer without streaming."""

        @wraps(method)
        async def observed(*args: Any, **kwargs: Any) -> Any:
            self._observe(args[0] if args else kwargs.get("messages"))
            response = await method(*args, **kwargs)
            self._observe(response)
            return response

        return observed

    def _observe_item(self, item: Any) -> None:
        if isinstance(item, list | tuple):
            for message in item:
                if message.source == "user":
                    self._message(message)
        elif hasattr(item, "chat_message"):
            for message in (*(item.inner_messages or ()), item.chat_message):
                self._message(message)
            self._report("agent_finish")
        elif hasattr(item, "stop_reason"):
            self._report("agent_finish")
        elif item is not None:
            self._message(item)

    def _message(self, message: Any) -> None:
        kind, agent = type(message).__name__, message.source
        if message.id in self._seen or kind == "ModelClientStreamingChunkEvent":
            return
        remember(self._seen, message.id, None)
        if message.models_usage:
            self._report("llm_call", model=self._models.get(agent), usage=message.models_usage, agent=agent)
        if kind == "ToolCallRequestEvent":
            for call in message.content:
                self._report("tool_start", tool=call.name, call_id=call.id, args=call.arguments, agent=agent)
        elif kind == "ToolCallExecutionEvent":
            for result in message.content:
                outcome = {"output": result.content, "error": bool(result.is_error)}
                self._report("tool_end", tool=result.name, call_id=result.call_id, agent=agent, **outcome)
        elif agent == "user":
            self._report("agent_start", prompt=message.to_text())
        elif hasattr(message, "to_model_text"):  # a chat message, and so never the model's thoughts
            self._report("message", role="assistant", text=message.to_text(), agent=agent)


def _model_names(agent: Any) -> dict[str, Any]:
    """Messages name no model and no public attribute does. Without one, only the price is unknown."""
    members = getattr(agent, "_participants", [agent])
    clients = {member.name: getattr(member, "_model_client", None) for member in members}
    return {
        name: first_of(getattr(client, "_create_args", None), "model") for name, client in clients.items()
    }
