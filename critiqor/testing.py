"""Tools for testing a detector: tell a story with `Trace`, then read its `findings`."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal, Self

from critiqor.analysis.engine import Engine
from critiqor.detector import Detector
from critiqor.diagnosis import Diagnosis, ReportedFinding, Source
from critiqor.events import (
    ContextEvent,
    Event,
    Message,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
)
from critiqor.plugins import Plugin, check_detector, detector_fields
from critiqor.settings import Settings

__all__ = ["Trace", "diagnose", "findings"]


class Trace:
    """Builds a run event by event. Each event comes a second after the one before."""

    def __init__(self, framework: str = "openclaw") -> None:
        self.framework = framework
        self.events: list[Event] = []
        self._time = 1_800_000_000.0
        self._context: dict[str, Any] = {"session": "main"}

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def add(self, event: Event) -> Self:
        """Appends any event, filling in the time and the session if it has none."""
        self._time += 1
        defaults = {"time": self._time, **self._context}
        unset = {name: value for name, value in defaults.items() if getattr(event, name) in (None, "")}
        self.events.append(replace(event, **unset, seq=len(self.events) + 1))
        return self

    def session(self, name: str, *, parent: str | None = None, agent: str | None = None) -> Self:
        """Later events belong to this session."""
        self._context = {"session": name, "parent": parent, "agent": agent}
        return self

    def user(self, text: str, *, trigger: str = "user") -> Self:
        self._context["trigger"] = trigger
        return self.add(Message(role="user", text=text))

    def reply(self, text: str, *, final: bool = True) -> Self:
        return self.add(Message(role="assistant", text=text, final=final))

    def tool(
        self,
        name: str,
        args: Any = None,
        *,
        returns: Any = "ok",
        status: Literal["ok", "error", "blocked", "running"] | None = None,
        exit_code: int | None = None,
        times: int = 1,
    ) -> Self:
        """A call and its result. A result that is not text is written as JSON."""
        text = returns if isinstance(returns, str) else json.dumps(returns)
        for _ in range(times):
            call_id = f"call{len(self.events)}"
            self.add(ToolCallEvent(call_id=call_id, tool=name, args=args))
            self.add(
                ToolOutputEvent(call_id=call_id, tool=name, text=text, status=status, exit_code=exit_code)
            )
        return self

    def usage(self, input_tokens: int = 1000, output_tokens: int = 50, **fields: Any) -> Self:
        """A model call. `fields` are those of `TokenUsage`."""
        return self.add(TokenUsage(input=input_tokens, output=output_tokens, **fields))

    def compaction(self, summary: str | None = None, **fields: Any) -> Self:
        return self.add(ContextEvent(action="compaction", summary=summary, **fields))

    def state(self, state: str, **details: Any) -> Self:
        return self.add(StateTransition(state=state, details=details))

    def wait(self, seconds: float) -> Self:
        """Lets time pass before the next event."""
        self._time += seconds
        return self


def diagnose(run: Iterable[Event], *detectors: Detector | type[Detector]) -> Diagnosis:
    """Runs the real engine with these detectors, or with all installed ones. A fault in one is raised."""
    classes = [check_detector(d if isinstance(d, type) else type(d)) for d in detectors]
    fields = {
        kind.__name__: {name: getattr(detector, name) for name in detector_fields(kind)}
        for detector, kind in zip(detectors, classes, strict=True)
        if detector is not kind
    }
    engine = Engine(
        source=Source(framework=run.framework if isinstance(run, Trace) else "generic"),
        settings=Settings(detectors=fields),
        detectors=[Plugin(found.__name__, "test", found) for found in classes] or None,
    )
    for event in run:
        engine.feed(event)
    diagnosis = engine.finish()
    for status in diagnosis.detectors:
        if status.error:
            raise AssertionError(f"Detector {status.name} was switched off: {status.error}")
    return diagnosis


def findings(run: Iterable[Event], *detectors: Detector | type[Detector]) -> list[ReportedFinding]:
    """What the detectors found, gravest incident first."""
    return [finding for finding in diagnose(run, *detectors).findings if finding.detector != "evidence_gap"]
