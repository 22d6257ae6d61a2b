"""The framework adapter API. Adapters are found in the entry-point group `critiqor.adapters`."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, ParamSpec, Protocol, TypeVar

from critiqor.plugins import load_plugins
from critiqor.sdk.errors import UnsupportedAgent
from critiqor.sdk.shield import log
from critiqor.sdk.values import first_method

__all__ = ["Adapter", "Reporter"]

ADAPTER_GROUP = "critiqor.adapters"
_ASYNC_ENTRIES = ("arun", "ainvoke", "agenerate")

P = ParamSpec("P")
T = TypeVar("T")
Detach = Callable[[], object]


class Reporter(Protocol):
    """Where an adapter's hooks report. Only `permit` raises."""

    def __call__(self, event: str, /, **fields: Any) -> None:
        """A trace item, such as `report("tool_start", tool="search", args={...}, call_id="1")`."""

    def raised(self, error: BaseException) -> None:
        """The exception that ended the agent's turn."""

    def permit(self, tool: str | None = None, args: Any = None) -> None:
        """Call it before a tool runs, and without one before a model call. Let the guard's errors through."""

    def shielded(self, function: Callable[P, T]) -> Callable[P, T | None]:
        """The function, with a fault in it recorded as a gap in the evidence and kept from the agent."""


class Adapter:
    """Observes and calls one framework's agents. Its module must import without the framework."""

    framework: ClassVar[str] = "generic"
    packages: ClassVar[tuple[str, ...]] = ()
    """The top-level packages whose classes it handles."""

    def recognizes(self, agent: object) -> bool:
        return any(kind.__module__.partition(".")[0] in self.packages for kind in type(agent).__mro__)

    def attach(self, agent: Any, report: Reporter) -> Detach:
        """Hooks into the agent, or raises `CritiqorError`."""
        raise NotImplementedError

    def call(self, agent: Any, prompt: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Runs the agent on a prompt. The result may be awaitable."""
        if entry := first_method(agent, "run", "invoke", "generate", "__call__", *_ASYNC_ENTRIES):
            return entry(prompt, *args, **kwargs)
        raise UnsupportedAgent(
            f"Critiqor cannot run a {type(agent).__name__}: it has no run, invoke, generate or __call__. "
            "Wrap it in a function that takes the prompt, or run it yourself and use evaluate()."
        )

    def async_call(self, agent: Any) -> Callable[..., Any] | None:
        """The agent's own asynchronous way to take a prompt, if it has a separate one."""
        return first_method(agent, *_ASYNC_ENTRIES)


def adapter_for(agent: object) -> Adapter | None:
    return next((adapter for adapter in installed_adapters() if adapter.recognizes(agent)), None)


@cache
def installed_adapters() -> tuple[Adapter, ...]:
    plugins = load_plugins(ADAPTER_GROUP, _instantiate)
    for plugin in plugins:
        if plugin.error:
            log.warning("Critiqor's adapter %s could not be loaded: %s", plugin.name, plugin.error)
    return tuple(plugin.target for plugin in plugins if plugin.target)


def _instantiate(candidate: Any) -> Adapter:
    if not (isinstance(candidate, type) and issubclass(candidate, Adapter)):
        raise TypeError("the entry point must name a subclass of critiqor.sdk.adapter.Adapter")
    return candidate()
