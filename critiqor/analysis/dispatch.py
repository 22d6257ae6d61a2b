"""Hands each event to the detectors that asked for it, and switches off those that misbehave."""

import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from types import FrameType
from typing import Any

from pydantic import TypeAdapter

from critiqor.analysis.board import Board, FindingUpdate
from critiqor.detector import Detector, Run, Subject
from critiqor.diagnosis import DetectorStatus
from critiqor.events import StateTransition
from critiqor.findings import Finding, Withdrawal
from critiqor.plugins import Plugin, describe_failure, observed_types

MOST_OPEN_SESSIONS = 200


class DetectorOverrun(BaseException):
    """Raised inside a detector that has hung. It is no `Exception`, so the detector will not swallow it."""

    def __str__(self) -> str:
        return "it did not return for several seconds"


_FAULTS = (Exception, SystemExit, DetectorOverrun)
_STATUSES = TypeAdapter(list[DetectorStatus])  # one call is quicker than one for each detector

_Route = list[tuple[Callable[[Any, Run], Iterable[object]], str]]
"""The `observe` of each detector that wants one kind of event, with that detector's name."""


@dataclass(slots=True)
class _Scope:
    """The detectors of one session, or those that see the whole run."""

    run: Run
    detectors: dict[str, Detector] = field(default_factory=dict)
    routes: dict[type | str, _Route] = field(default_factory=dict)
    judged: tuple[str, str | None] | None = None
    """The turn that was last judged, and who was speaking in it."""
    said_of_it: set[tuple[str, str]] = field(default_factory=set)
    """The detector and the key of each finding that came of that."""


_NOWHERE = _Scope(Run())


class Dispatcher:
    def __init__(
        self,
        plugins: Sequence[Plugin[type[Detector]]],
        settings: Mapping[str, Mapping[str, Any]],
        board: Board,
    ) -> None:
        self._board = board
        self._fields = {
            name: {key: value for key, value in fields.items() if key != "enabled"}
            for name, fields in settings.items()
        }
        enabled = [plugin for plugin in plugins if settings.get(plugin.name, {}).get("enabled", True)]
        self._errors = {plugin.name: plugin.error for plugin in enabled}
        self._classes = {plugin.name: plugin.target for plugin in enabled if plugin.target}
        self._named_states = {state for kind in self._classes.values() for state in kind.states}
        self._whole_run: _Scope | None = None
        self._sessions: OrderedDict[str, _Scope] = OrderedDict()
        self._current = _NOWHERE

    def statuses(self) -> list[DetectorStatus]:
        return _STATUSES.validate_python([{"name": n, "error": error} for n, error in self._errors.items()])

    def holdings(self) -> dict[str, list[object]]:
        """For each detector, the places where it can keep things: its instances, its class and its module."""
        holdings: dict[str, list[object]] = {}
        for name, kind in self._classes.items():
            shared = (*vars(kind).items(), *vars(sys.modules.get(kind.__module__, sys)).items())
            holdings[name] = [value for key, value in shared if not key.startswith("__")]
            holdings[name] += [scope.detectors.get(name) for scope in self._scopes()]
        return holdings

    def observe(self, subject: Subject, run: Run, seq: int, updates: list[FindingUpdate]) -> None:
        if run is not self._current.run:
            self._turn_to(run, seq, updates)
        kind: type | str = type(subject)
        if type(subject) is StateTransition and subject.state in self._named_states:
            kind = subject.state
        route = self._current.routes.get(kind)
        if route is None:
            route = self._current.routes[kind] = self._route(kind)
        for observe, name in route:
            try:
                for report in observe(subject, run) or ():
                    self._post(name, run, report, seq, updates)
            except _FAULTS as error:
                self.switch_off(name, f"{describe_failure(error)} (at event e{seq})")

    def judge(self, run: Run, seq: int, updates: list[FindingUpdate]) -> None:
        """Hands over the turn. What detectors say of it replaces what they said of it before."""
        turn, start = run.turn, len(updates)
        self.observe(turn, run, seq, updates)
        scope, subject = self._current, (turn.key, turn.last_words.agent if turn.last_words else None)
        said = {(u.entry.detector, u.entry.finding.key) for u in updates[start:] if u.change != "withdrawn"}
        for name, key in sorted(scope.said_of_it - said) if scope.judged == subject else ():
            if name in self._classes:
                self._post(name, run, Withdrawal(key), seq, updates)
        scope.judged, scope.said_of_it = subject, said

    def is_open(self, run: Run) -> bool:
        return run.session in self._sessions

    def finish(self, seq: int, updates: list[FindingUpdate]) -> None:
        for scope in self._scopes():
            self._close(scope, seq, updates)

    def switch_off(self, name: str, reason: str) -> None:
        self._errors[name] = reason
        self._classes.pop(name, None)
        for scope in self._scopes():
            scope.detectors.pop(name, None)
            scope.routes.clear()

    def _scopes(self) -> list[_Scope]:
        return [*self._sessions.values(), *filter(None, [self._whole_run])]

    def _turn_to(self, run: Run, seq: int, updates: list[FindingUpdate]) -> None:
        """Past the limit, the session that has been silent for longest is closed, which bounds memory."""
        self._whole_run = self._whole_run or self._open(run, "run")
        scope = self._sessions.get(run.session)
        self._current = self._sessions[run.session] = scope or self._open(run, "session")
        self._sessions.move_to_end(run.session)
        if len(self._sessions) > MOST_OPEN_SESSIONS:
            oldest = self._sessions.popitem(last=False)[1]
            self._close(oldest, seq, updates)
            blank = Run()
            oldest.run.turn, oldest.run.workspace = blank.turn, blank.workspace
            oldest.run.context, oldest.run.skills = blank.context, blank.skills

    def _open(self, run: Run, which: str) -> _Scope:
        scope = _Scope(run)
        for name, kind in list(self._classes.items()):
            if (kind.scope == "session") == (which == "session"):
                try:
                    scope.detectors[name] = kind(**self._fields.get(name, {}))
                except _FAULTS as error:
                    self.switch_off(name, describe_failure(error))
        return scope

    def _close(self, scope: _Scope, seq: int, updates: list[FindingUpdate]) -> None:
        for name, detector in list(scope.detectors.items()):
            try:
                for report in detector.finish(scope.run) or ():
                    self._post(name, scope.run, report, seq, updates)
            except _FAULTS as error:
                self.switch_off(name, f"{describe_failure(error)} (at the end of the run)")

    def _route(self, kind: type | str) -> _Route:
        detectors = (self._whole_run.detectors if self._whole_run else {}) | self._current.detectors
        names = _wanting(tuple(self._classes.items()), kind)  # type: ignore[arg-type]
        return [(detectors[name].observe, name) for name in names]

    def _post(self, name: str, run: Run, report: object, seq: int, updates: list[FindingUpdate]) -> None:
        if isinstance(report, Finding):
            if not all(0 < event.seq <= seq for event in report.evidence):
                raise ValueError("its finding cites an event that is not in the run")
        elif not isinstance(report, Withdrawal):
            raise TypeError(f"it gave a {type(report).__name__}, not a Finding or a Withdrawal")
        session = run.session if self._classes[name].scope == "session" else ""
        if update := self._board.post(name, session, report):
            updates.append(update)


@lru_cache
def _wanting(detectors: tuple[tuple[str, type[Detector]], ...], kind: type | str) -> list[str]:
    """Those that observe a type, or the state of this name. Each session of each run asks the same."""
    subject = StateTransition if isinstance(kind, str) else kind
    return [
        name
        for name, detector in detectors
        if issubclass(subject, observed_types(detector))
        and (subject is not StateTransition or not detector.states or kind in detector.states)
    ]


def running_call(frame: FrameType | None) -> tuple[str, int | None] | None:
    """The detector that a stack is in and the event that it is at, where an overrun would be caught."""
    callers = (Dispatcher.observe.__code__, Dispatcher._open.__code__, Dispatcher._close.__code__)
    while frame and (frame := frame.f_back):
        if frame.f_code in callers:
            name = frame.f_locals.get("name")
            return (name, frame.f_locals.get("seq")) if name else None
    return None
