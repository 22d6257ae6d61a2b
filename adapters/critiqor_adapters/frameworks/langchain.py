"""LangChain and LangGraph, through a callback handler."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from critiqor.sdk.adapter import Adapter, Detach, Reporter
from critiqor.sdk.responses import response_text
from critiqor.sdk.values import first_of
from critiqor_adapters.frameworks.hooks import Requests, intercept, remember, unsupported

_ENTRIES = ("invoke", "ainvoke", "stream", "astream", "batch", "abatch")


class LangChain(Adapter):
    framework = "langchain"
    packages = ("langchain_core", "langgraph")

    def attach(self, agent: Any, report: Reporter) -> Detach:
        from langchain_core.runnables import Runnable

        if not isinstance(agent, Runnable):
            raise unsupported(agent, "a runnable: an agent, a chain or a compiled graph")
        handler = _handler(_Callbacks(report), report)
        if hasattr(agent, "config"):  # graphs and bindings carry a config into every call
            before = agent.config
            agent.config = _with_handler(before, handler)
            return lambda: setattr(agent, "config", before)

        return intercept(agent, dict.fromkeys(_ENTRIES, partial(_passing, handler)))

    def call(self, agent: Any, prompt: Any, /, *args: Any, **kwargs: Any) -> Any:
        return agent.invoke(_input(agent, prompt), *args, **kwargs)

    def async_call(self, agent: Any) -> Callable[..., Any]:
        return lambda prompt, *args, **kwargs: agent.ainvoke(_input(agent, prompt), *args, **kwargs)


def _input(agent: Any, prompt: Any) -> Any:
    takes_messages = isinstance(prompt, str) and "messages" in getattr(agent, "channels", ())
    return {"messages": [{"role": "user", "content": prompt}]} if takes_messages else prompt


def _passing(handler: Any, method: Callable[..., Any]) -> Callable[..., Any]:
    from langchain_core.runnables import ensure_config

    def extended(config: Any) -> Any:
        return (
            [*map(extended, config)]
            if isinstance(config, list)
            else _with_handler(ensure_config(config), handler)
        )

    @wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > 1:
            return method(args[0], extended(args[1]), *args[2:], **kwargs)
        return method(*args, **{**kwargs, "config": extended(kwargs.get("config"))})

    return call


def _with_handler(config: Any, handler: Any) -> dict[str, Any]:
    callbacks = (config or {}).get("callbacks") or []
    if isinstance(callbacks, list):
        callbacks = callbacks if handler in callbacks else [*callbacks, handler]
    else:
        callbacks = callbacks.copy()
        callbacks.add_handler(handler, inherit=True)
    return {**(config or {}), "callbacks": callbacks}


def _handler(callbacks: "_Callbacks", report: Reporter) -> Any:
    from langchain_core.callbacks import BaseCallbackHandler

    handler = BaseCallbackHandler()
    handler.run_inline = True  # or else an async run hands each callback to a thread, out of order
    for name in dir(callbacks):
        if name.startswith("on_"):
            setattr(handler, name, report.shielded(getattr(callbacks, name)))
    handler.raise_error = True  # only the guard's can get past the shield
    for name in ("on_chat_model_start", "on_llm_start", "on_tool_start"):
        setattr(
            handler, name, partial(callbacks.if_permitted, getattr(handler, name), name == "on_tool_start")
        )
    return handler


def _tool_call(serialized: Any, text: str, more: dict[str, Any]) -> tuple[str | None, Any]:
    inputs = more.get("inputs")
    return first_of(serialized, "name") or more.get("name"), text if inputs is None else inputs


class _Callbacks:
    def __init__(self, report: Reporter) -> None:
        self._report = report
        self._requests = Requests(report)
        self._outermost: dict[object, bool] = {}
        """For each chain and tool in progress, whether it is the agent's whole turn."""
        self._names: dict[object, str | None] = {}

    def if_permitted(self, callback: Any, is_tool: bool, serialized: Any, given: Any, **more: Any) -> None:
        if is_tool:
            self._requests.started(more.get("tool_call_id"))
            self._report.permit(*_tool_call(serialized, given, more))
        else:
            self._report.permit()
        callback(serialized, given, **more)

    def on_chain_start(
        self, _: Any, inputs: Any, *, run_id: Any, parent_run_id: Any = None, **more: Any
    ) -> None:
        outermost = parent_run_id not in self._outermost
        self._outermost[run_id] = outermost
        if outermost:
            self._report("agent_start", prompt=inputs)

    def on_chain_end(self, outputs: Any, *, run_id: Any, **more: Any) -> None:
        if self._outermost.pop(run_id, False):
            paused = first_of(outputs, "__interrupt__")
            self._report("agent_finish", response=None if paused else outputs)

    def on_chain_error(self, error: BaseException, *, run_id: Any, **more: Any) -> None:
        if self._outermost.pop(run_id, False):
            self._report.raised(error)

    def on_chat_model_start(self, serialized: Any, messages: Any, **more: Any) -> None:
        for message in messages[0]:
            if message.type == "tool":
                self._requests.answered(
                    message.tool_call_id, message.content, failed=message.status == "error"
                )
        self.on_llm_start(serialized, messages, **more)

    def on_llm_start(self, _: Any, prompts: Any, *, run_id: Any, metadata: Any = None, **more: Any) -> None:
        remember(self._names, run_id, (metadata or {}).get("ls_model_name"))
        self._report("model_start", model=self._names[run_id])

    def on_llm_end(self, response: Any, *, run_id: Any, **more: Any) -> None:
        message = getattr(response.generations[0][0], "message", None)
        model = self._names.pop(run_id, None)
        self._report(
            "llm_call",
            model=first_of(first_of(message, "response_metadata"), "model_name") or model,
            usage=first_of(message, "usage_metadata") or first_of(response.llm_output, "token_usage") or {},
        )
        for call in first_of(message, "tool_calls") or ():
            self._requests.asked(call["id"], tool=call["name"], args=call["args"])

    def on_llm_error(self, error: BaseException, *, run_id: Any, **more: Any) -> None:
        self._names.pop(run_id, None)
        if isinstance(error, Exception):
            self._report("error", error=error, origin="provider")

    def on_retry(self, state: Any, **more: Any) -> None:
        self._report("retry", attempt=state.attempt_number)

    def on_tool_start(self, serialized: Any, text: str, *, run_id: Any, **more: Any) -> None:
        self._outermost[run_id] = False
        self._names[run_id], args = _tool_call(serialized, text, more)
        self._report("tool_start", tool=self._names[run_id], call_id=run_id, args=args)

    def on_tool_end(self, output: Any, *, run_id: Any, **more: Any) -> None:
        if first_of(output, "type") == "tool" and hasattr(output, "tool_call_id"):
            self._requests.started(output.tool_call_id)
            self._end_tool(run_id, output=response_text(output), status=output.status)
        else:
            self._end_tool(run_id, output=output)

    def on_tool_error(self, error: BaseException, *, run_id: Any, **more: Any) -> None:
        # LangGraph pauses for a person, and hands over to a parent graph, by raising.
        steering = any(kind.__name__ == "GraphBubbleUp" for kind in type(error).__mro__)
        self._end_tool(run_id, **{"output" if steering else "error": error})

    def _end_tool(self, run_id: Any, **outcome: Any) -> None:
        self._outermost.pop(run_id, None)
        self._report("tool_end", tool=self._names.pop(run_id, None), call_id=run_id, **outcome)
