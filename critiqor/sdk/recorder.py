"""`monitor()` and its recorder."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from critiqor.diagnosis import Diagnosis, Source
from critiqor.events import Event, Message, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor.plugins import describe_failure
from critiqor.sdk.evidence import EvaluationEvidence
from critiqor.sdk.responses import prompt_text, response_text
from critiqor.sdk.shield import log, shielded
from critiqor.sdk.tools import End, Tool, watched
from critiqor.sdk.trace import events_of
from critiqor.sdk.transcript import Transcript
from critiqor.sdk.values import as_text, plain, text_of_copy
from critiqor.settings import Settings

if TYPE_CHECKING:
    from critiqor.sdk.stored_run import StoredRun

_enclosing: ContextVar[tuple["EvidenceRecorder", ...]] = ContextVar("critiqor_recorders", default=())

delayed_sources: set[Callable[[], object]] = set()
"""For each framework that reports from another thread, a function that waits until it has caught up."""


class EvidenceRecorder:
    """Gathers one run's events. It can be shared by threads and tasks, and recording never raises."""

    def __init__(
        self,
        prompt: Any = "",
        *,
        live: bool = False,
        runs_dir: str | os.PathLike[str] | None = None,
        agent: str | None = None,
        settings: Settings | None = None,
    ) -> None:
        self.framework = "generic"
        self.run_id: str | None = None
        """The run's name in the runs folder, if it is stored."""
        self.diagnosis: Diagnosis | None = None
        """The stored run's diagnosis, once the block has ended."""
        self.closed = False
        self._agent = agent
        self._settings = settings
        self._transcript = Transcript()
        self._lock = threading.RLock()  # garbage collection can end a generator tool while it is held
        self._call_numbers = count(1)
        self._hooked_calls: Counter[str] = Counter()
        self._started = time.perf_counter()
        self._latency: float | None = None
        self._missed_events = False
        self._stored: StoredRun | None = None
        if live and runs_dir is None:
            runs_dir = os.environ.get("CRITIQOR_RUNS_DIR") or "runs"
        if runs_dir is not None:
            self._store_in(Path(runs_dir))
        self.add(StateTransition(state="turn_start"))
        self.record_prompt(prompt)

    def __enter__(self) -> Self:
        _enclosing.set((*_enclosing.get(), self))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # Not a token reset: a generator or a fixture can leave the block in another context.
        _enclosing.set(tuple(recorder for recorder in _enclosing.get() if recorder is not self))
        self._close(error)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    def add(self, event: Event) -> None:
        """Records any event, filling in its time. An event that comes after the run's end is dropped."""
        try:
            if event.time is None:
                event.time = time.time()
            if self._agent and event.agent is None:
                event.agent = self._agent
            with self._lock:
                if not self.closed and self._transcript.add(event) and self._stored:
                    self._stored.add(event)
        except Exception as error:
            self.note_fault(error)

    def record_event(self, event: str, payload: Mapping[str, Any] | None = None, /, **fields: Any) -> None:
        """Records a trace item, such as `record_event("retry", reason="rate limit")`."""
        try:
            for translated in events_of({**(payload or {}), **fields, "event": event}):
                self.add(translated)
        except Exception as error:
            self.note_fault(error)

    def record_tool_call(self, tool: str, args: Any = None, call_id: str | None = None) -> None:
        self.record_event("tool_start", tool=tool, args=args, call_id=call_id)

    def record_tool_output(
        self, tool: str, output: Any = None, call_id: str | None = None, error: object = None
    ) -> None:
        self.record_event("tool_end", tool=tool, output=output, call_id=call_id, error=error)

    def record_llm_call(self, model: str | None = None, token_usage: Any = None, **fields: Any) -> None:
        self.record_event("llm_call", model=model, token_usage=token_usage, **fields)

    def record_prompt(self, prompt: Any) -> None:
        if text := shielded(prompt_text, self.note_fault)(prompt):
            self.add(Message(role="user", text=text))

    def record_response(self, response: Any) -> None:
        self.catch_up()
        if text := shielded(response_text, self.note_fault)(response):
            self.add(Message(role="assistant", text=text))

    def record_exception(self, error: BaseException) -> None:
        """An exception that ends the agent's work. If a tool or a model call raised it, it counts once."""
        self.catch_up()
        if not self._transcript.ends_with_error(shielded(str, self.note_fault)(error) or as_text(error)):
            self.record_event("error", error=error)

    def wrap_tool(self, name: str, function: Tool) -> Tool:
        """The function, watched from any thread. After this run, it reports to the enclosing `monitor()`."""
        return watched(
            function, lambda args: _begin_call(current_recorder() if self.closed else self, name, args)
        )

    def evidence(self) -> EvaluationEvidence:
        """The evidence so far."""
        self.catch_up()
        with self._lock:
            return self._transcript.evidence(self._latency or time.perf_counter() - self._started)

    def finish(self, response: Any = None, *, prompt: Any = None) -> EvaluationEvidence:
        """Ends the run and gives its evidence."""
        if prompt is not None and not self._transcript.prompt:
            self._transcript.prompt = prompt_text(prompt)
        if self.closed and (text := response_text(response)):
            self._transcript.response = text
            if self._stored:
                log.warning("finish() came after the monitor() block, so the stored run lacks the response.")
        self.record_response(response)
        self._close(None)
        return self.evidence()

    def note_fault(self, error: Exception) -> None:
        """Says, once, that events were missed, so that the run cannot pass as healthy."""
        if not self._missed_events:
            self._missed_events = True
            log.warning("Critiqor missed an event, and the agent goes on.", exc_info=error)
            self.add(StateTransition(state="capture_gap", details={"reason": describe_failure(error)}))

    def add_from_hook(self, event: Event, framework: str) -> None:
        """For a tracer. While it reports a call, `wrap_tool` leaves that tool out, so it is recorded once."""
        with self._lock:
            if framework != "generic":
                self.framework = framework
            if isinstance(event, ToolCallEvent):
                self._hooked_calls[event.tool] += 1
            elif isinstance(event, ToolOutputEvent):
                self._hooked_calls -= Counter([event.tool])
            self.add(event)

    def _store_in(self, runs_dir: Path) -> None:
        from critiqor.sdk.stored_run import StoredRun

        try:
            self._stored = StoredRun(runs_dir, Source())
            self.run_id = self._stored.folder.id
        except Exception as error:
            log.warning("Critiqor cannot store this run in %s (%s). It is kept in memory.", runs_dir, error)

    def catch_up(self) -> None:
        """Waits for the frameworks that report from another thread."""
        for wait in tuple(delayed_sources):
            shielded(wait, self.note_fault)()

    def _close(self, error: BaseException | None) -> None:
        self.catch_up()
        if isinstance(error, Exception) and not self.closed:
            self.record_exception(error)
        with self._lock:
            if self.closed:
                return
            outcome = "ok" if error is None else "error" if isinstance(error, Exception) else "aborted"
            self.add(StateTransition(state="turn_end", details={"outcome": outcome}))
            self._latency = time.perf_counter() - self._started
            self.closed = True
        if self._stored:
            try:
                self.diagnosis = self._stored.close(Source(framework=self.framework), self._settings)
            except Exception as fault:
                log.warning(
                    "Critiqor could not finalize the run: %s Next: critiqor finalize %s", fault, self.run_id
                )

    def _begin_call(self, tool: str, args: dict[str, Any]) -> End:
        call_id = f"call-{next(self._call_numbers)}"
        common: dict[str, Any] = {"tool": tool, "call_id": call_id, "agent": self._agent}
        self.add(ToolCallEvent(args=plain(args), time=time.time(), **common))
        started = time.perf_counter()

        def end(result: Any, error: BaseException | None) -> None:
            try:
                elapsed = (time.perf_counter() - started) * 1000
                value = plain(result if error is None else error)
                self._transcript.note_result(call_id, value)
                self.add(
                    ToolOutputEvent(
                        text=text_of_copy(value),
                        status="ok" if error is None else "error",
                        duration_ms=elapsed,
                        time=time.time(),
                        **common,
                    )
                )
            except Exception as fault:
                self.note_fault(fault)

        return end


def _begin_call(recorder: EvidenceRecorder | None, tool: str, args: dict[str, Any]) -> End:
    if recorder is not None and delayed_sources:
        recorder.catch_up()
    if recorder is not None and tool not in recorder._hooked_calls:
        try:
            return recorder._begin_call(tool, args)
        except Exception as error:
            recorder.note_fault(error)
    return lambda result, error: None


def monitor(
    prompt: Any = "",
    *,
    live: bool = False,
    runs_dir: str | os.PathLike[str] | None = None,
    agent: str | None = None,
    settings: Settings | None = None,
) -> EvidenceRecorder:
    """Records what happens inside a `with` or `async with` block as one run.

    With `runs_dir`, or `live=True` for ./runs, the run is stored as it happens and finalized at the end.
    """
    return EvidenceRecorder(prompt, live=live, runs_dir=runs_dir, agent=agent, settings=settings)


def current_recorder() -> EvidenceRecorder | None:
    """The recorder of the innermost `monitor()` block that is still open."""
    return next((recorder for recorder in reversed(_enclosing.get()) if not recorder.closed), None)


@contextmanager
def unmonitored() -> Iterator[None]:
    """Hides the enclosing `monitor()` blocks, so that each run inside is evaluated by itself."""
    token = _enclosing.set(())
    try:
        yield
    finally:
        _enclosing.reset(token)


def wrap_tool(name: str, function: Tool) -> Tool:
    """The function, watched by whichever `monitor()` or `Critiqor.run` encloses each call."""
    return watched(function, lambda args: _begin_call(current_recorder(), name, args))
