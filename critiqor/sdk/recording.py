"""One run while it is recorded. `monitor()`, tracers, framework hooks and the critic all write to it."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from critiqor.diagnosis import Diagnosis, Source
from critiqor.errors import CritiqorError
from critiqor.events import Event, Message, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor.plugins import describe_failure
from critiqor.sdk.config import PathLike, asks_for_protection, default_runs_folder, has_alerts, settings_in
from critiqor.sdk.errors import RunStopped
from critiqor.sdk.evidence import EvaluationEvidence
from critiqor.sdk.responses import prompt_text, response_text
from critiqor.sdk.shield import log, shielded
from critiqor.sdk.tools import End
from critiqor.sdk.trace import events_of
from critiqor.sdk.transcript import Transcript
from critiqor.sdk.values import as_text, plain, text_of_copy
from critiqor.settings import Settings

if TYPE_CHECKING:
    from critiqor.sdk.guarding import RunGuard
    from critiqor.sdk.stored_run import StoredRun

_enclosing: ContextVar[tuple["Recording", ...]] = ContextVar("critiqor_recordings", default=())

delayed_sources: set[Callable[[], object]] = set()
"""For each framework that reports from another thread, a function that waits until it has caught up."""


class Recording:
    """It can be shared by threads and tasks, and recording never raises. Only `permit` does."""

    def __init__(
        self,
        prompt: Any = "",
        *,
        runs_dir: Path | None = None,
        agent: str | None = None,
        config: PathLike | None = None,
    ) -> None:
        self.framework = "generic"
        self.run_id: str | None = None
        self.diagnosis: Diagnosis | None = None
        self.closed = False
        self._agent = agent
        self._config = config
        self._transcript = Transcript()
        self._lock = threading.RLock()  # garbage collection can end a generator tool while it is held
        self._call_numbers = count(1)
        self._hooked_calls: Counter[str] = Counter()
        self._started = time.perf_counter()
        self._latency: float | None = None
        self._missed_events = False
        self._stored: StoredRun | None = None
        self._guard: RunGuard | None = None
        self._has_read_settings = False
        if runs_dir is not None:
            self._store_in(runs_dir)
        self.add(StateTransition(state="turn_start"))
        self.record_prompt(prompt)

    def __enter__(self) -> Self:
        _enclosing.set((*_enclosing.get(), self))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # Not a token reset: a generator or a fixture can leave the block in another context.
        _enclosing.set(tuple(other for other in _enclosing.get() if other is not self))
        self._close(error)

    def add(self, event: Event) -> None:
        """Records any event, filling in its time. An event that comes after the run's end is dropped."""
        try:
            if event.time is None:
                event.time = time.time()
            if self._agent and event.agent is None:
                event.agent = self._agent
            with self._lock:
                if not self.closed and self._transcript.add(event):
                    if self._stored:
                        self._stored.add(event)
                    if self._guard:
                        self._guard.follow(event)
        except Exception as error:
            self.note_fault(error)

    def protect(self, settings: Settings | None = None) -> None:
        """Starts the guard, budgets and alerts that the settings ask for; by default, the run's own."""
        with self._lock:
            if self._guard or (settings is None and self._has_read_settings):
                return
            self._has_read_settings = True
            try:
                if asks_for_protection(settings := settings or settings_in(self._config)):
                    self._start_guard(settings)
            except Exception as error:
                log.warning("Critiqor does not guard this run: %s", error)

    def permit(self, tool: str | None = None, args: Any = None) -> None:
        """Raises if the guard objects to this call; without one, if it has stopped the run."""
        if self._guard is None or self.closed:
            return
        self.catch_up()
        if objection := shielded(self._objection, self.note_fault)(self._guard, tool, args):
            raise objection

    def record_item(self, item: Mapping[str, Any]) -> None:
        try:
            for event in events_of(item):
                self.add(event)
        except Exception as error:
            self.note_fault(error)

    def record_from_hook(self, item: Mapping[str, Any], framework: str) -> None:
        """While a hook reports a call, `begin_call` leaves that tool out, so that it is recorded once."""
        for event in events_of(item):
            with self._lock:
                if framework != "generic":
                    self.framework = framework
                if isinstance(event, ToolCallEvent):
                    self._hooked_calls[event.tool] += 1
                elif isinstance(event, ToolOutputEvent):
                    self._hooked_calls -= Counter([event.tool])
                self.add(event)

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
        if isinstance(error, RunStopped):
            return
        if not self._transcript.ends_with_error(shielded(str, self.note_fault)(error) or as_text(error)):
            self.record_item({"event": "error", "error": error})

    def begin_call(self, tool: str, args: dict[str, Any]) -> End | None:
        """Records a wrapped tool's call, and gives the function that records its outcome."""
        if delayed_sources:
            self.catch_up()
        if tool in self._hooked_calls:
            return None
        self.permit(tool, args)
        try:
            call_id = f"call-{next(self._call_numbers)}"
            self.add(ToolCallEvent(tool=tool, call_id=call_id, args=plain(args), time=time.time()))
        except Exception as fault:
            self.note_fault(fault)
            return None
        return partial(self._end_call, tool, call_id, time.perf_counter())

    def evidence(self) -> EvaluationEvidence:
        """The evidence so far."""
        return self.snapshot()[0]

    def snapshot(self) -> tuple[EvaluationEvidence, list[Event]]:
        """The evidence so far, and the events that it was made from."""
        self.catch_up()
        with self._lock:
            latency = self._latency or time.perf_counter() - self._started
            return self._transcript.evidence(latency), self._transcript.events()

    def finish(self, response: Any, prompt: Any = None) -> EvaluationEvidence:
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

    def catch_up(self) -> None:
        """Waits for the frameworks that report from another thread."""
        for wait in tuple(delayed_sources):
            shielded(wait, self.note_fault)()

    def _start_guard(self, settings: Settings) -> None:
        """Alerts and a day's spend are kept in a runs folder, so a run that has them is stored."""
        from critiqor.sdk.guarding import RunGuard

        earlier, was_stored = self._transcript.events(), self._stored is not None
        if not was_stored and (has_alerts(settings) or any(b.per != "run" for b in settings.budgets)):
            self._config = settings.file
            self._store_in(default_runs_folder())
        self._guard = RunGuard(settings, self._stored.folder if self._stored else None, self.add)
        for event in earlier:
            if self._stored and not was_stored:
                self._stored.add(event)
            self._guard.follow(event)

    def _objection(self, guard: "RunGuard", tool: str | None, args: Any) -> CritiqorError | None:
        events = events_of({"event": "tool_start", "tool": tool, "args": args}) if tool else ()
        with self._lock:
            return guard.objection(next((e for e in events if isinstance(e, ToolCallEvent)), None))

    def _store_in(self, runs_dir: Path) -> None:
        from critiqor.sdk.stored_run import StoredRun

        try:
            self._stored = StoredRun(runs_dir)
            self.run_id = self._stored.folder.id
        except Exception as error:
            log.warning("Critiqor cannot store this run in %s (%s). It is kept in memory.", runs_dir, error)

    def _close(self, error: BaseException | None) -> None:
        self.catch_up()
        is_fault = isinstance(error, Exception) and not isinstance(error, RunStopped)
        if isinstance(error, Exception) and not self.closed:
            self.record_exception(error)
        with self._lock:
            if self.closed:
                return
            outcome = "ok" if error is None else "error" if is_fault else "aborted"
            self.add(StateTransition(state="turn_end", details={"outcome": outcome}))
            self._latency = time.perf_counter() - self._started
            self.closed = True
        if self._guard:
            shielded(self._guard.close, self.note_fault)()
        if self._stored:
            try:
                self.diagnosis = self._stored.close(Source(framework=self.framework), self._config)
            except Exception as fault:
                log.warning(
                    "Critiqor could not finalize the run: %s Next: critiqor finalize %s", fault, self.run_id
                )

    def _end_call(
        self, tool: str, call_id: str, started: float, result: Any, error: BaseException | None
    ) -> None:
        try:
            elapsed = (time.perf_counter() - started) * 1000
            value = plain(result if error is None else error)
            self._transcript.note_result(call_id, value)
            self.add(
                ToolOutputEvent(
                    tool=tool,
                    call_id=call_id,
                    text=text_of_copy(value),
                    status="ok" if error is None else "error",
                    duration_ms=elapsed,
                    time=time.time(),
                )
            )
        except Exception as fault:
            self.note_fault(fault)


def current_recording() -> Recording | None:
    """That of the innermost block that is still open."""
    return next((recording for recording in reversed(_enclosing.get()) if not recording.closed), None)


@contextmanager
def unmonitored() -> Iterator[None]:
    """Hides the enclosing `monitor()` blocks, so that each run inside is evaluated by itself."""
    token = _enclosing.set(())
    try:
        yield
    finally:
        _enclosing.reset(token)
