"""The one set of hooks on an agent, however many tracers and evaluators listen to it."""

import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar
from weakref import WeakSet, WeakValueDictionary

from critiqor.sdk.adapter import Adapter, Detach, adapter_for, installed_adapters
from critiqor.sdk.emitters import Emitters
from critiqor.sdk.errors import UnsupportedAgent
from critiqor.sdk.recording import Recording, current_recording
from critiqor.sdk.shield import shielded

P = ParamSpec("P")
T = TypeVar("T")


class Hookup:
    """Reports to the enclosing `monitor()` and to each listener. The agent's hooks keep it alive."""

    def __init__(self, agent: object, adapter: Adapter) -> None:
        self.framework = adapter.framework
        self.running: list[Recording] = []
        """The recordings of the `Critiqor.run` calls in progress."""
        self._key = id(agent)
        self._listeners: WeakSet[Recording] = WeakSet()
        self._pinned = self._detached = False
        self._detach: Detach = adapter.attach(agent, self)

    def __call__(self, event: str, /, **fields: Any) -> None:
        for recording in self._recordings():
            shielded(recording.record_from_hook, recording.note_fault)(
                {**fields, "event": event}, self.framework
            )

    def raised(self, error: BaseException) -> None:
        if isinstance(error, Exception):
            for recording in self._recordings():
                recording.record_exception(error)
        self("agent_finish", error=error)

    def permit(self, tool: str | None = None, args: Any = None) -> None:
        for recording in self._recordings():
            recording.permit(tool, args)

    def shielded(self, function: Callable[P, T]) -> Callable[P, T | None]:
        return shielded(function, self._note_fault)

    def pin(self) -> None:
        """Keeps the hooks on for the agent's life."""
        self._pinned = True

    def join(self, listener: Recording) -> None:
        with _lock:
            self._listeners.add(listener)

    def leave(self, listener: Recording) -> None:
        """The hooks come off with the last listener."""
        with _lock:
            self._listeners.discard(listener)
            if not (self._listeners or self._pinned or self._detached):
                self._detached = True
                del _hookups[self._key]
                self._detach()

    def _note_fault(self, error: Exception) -> None:
        for recording in self._recordings():
            recording.note_fault(error)

    def _recordings(self) -> set[Recording]:
        if self._detached:
            return set()
        with _lock:
            recordings = set(self._listeners)
        # A plain thread does not inherit the context, but with one run in progress there is no doubt.
        running = set(self.running)
        enclosing = current_recording() or (running.pop() if len(running) == 1 else None)
        for tracing in recordings if enclosing is None else ():  # under both, spend would count twice
            tracing.protect()
        return {found for found in (*recordings, enclosing) if found and not found.closed}


_hookups: WeakValueDictionary[int, Hookup] = WeakValueDictionary()
_lock = threading.RLock()


def existing_hookup(agent: object) -> Hookup | None:
    return _hookups.get(id(agent))


def hook_up(agent: object) -> Hookup:
    with _lock:
        if known := existing_hookup(agent):
            return known
        adapter = adapter_for(agent) or Emitters()
        if not adapter.recognizes(agent):
            frameworks = ", ".join(known.framework for known in installed_adapters())
            raise UnsupportedAgent(
                f"Critiqor cannot observe a {type(agent).__name__}: it has no on() or subscribe(), and is "
                f"not from a known framework ({frameworks}). "
                "Record its tools with monitor() and wrap_tool() instead."
            )
        hookup = _hookups[id(agent)] = Hookup(agent, adapter)
        return hookup
