"""Hands each event to the detectors that asked for it, and switches off those that misbehave."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from types import FrameType
from typing import Any

from critiqor.analysis.board import Board, FindingUpdate
from critiqor.detector import Detector, Run
from critiqor.diagnosis import DetectorStatus
from critiqor.events import Event
from critiqor.findings import Finding, Withdrawal
from critiqor.plugins import Plugin, describe_failure, observed_types
from critiqor.steps import Step


class DetectorOverrun(BaseException):
    """Raised inside a detector that has hung. It is no `Exception`, so the detector will not swallow it."""

    def __str__(self) -> str:
        return "it did not return for several seconds"


_FAULTS = (Exception, SystemExit, DetectorOverrun)


class Dispatcher:
    def __init__(
        self,
        plugins: Sequence[Plugin[type[Detector]]],
        settings: Mapping[str, Mapping[str, Any]],
        board: Board,
    ) -> None:
        self._board = board
        self._settings = settings
        enabled = [plugin for plugin in plugins if settings.get(plugin.name, {}).get("enabled", True)]
        self._errors = {plugin.name: plugin.error for plugin in enabled}
        self._classes = {plugin.name: plugin.target for plugin in enabled if plugin.target}
        self._instances: dict[tuple[str, str], tuple[Detector, Run]] = {}
        self._routes: dict[tuple[str, type], list[tuple[str, str, Detector]]] = {}

    def statuses(self) -> list[DetectorStatus]:
        return [DetectorStatus(name=name, error=error) for name, error in self._errors.items()]

    def holdings(self) -> dict[str, list[object]]:
        """For each detector, the places where it can keep things: its instances, its class and its module."""
        holdings: dict[str, list[object]] = {}
        for (name, _), (detector, _) in self._instances.items():
            if name not in holdings:
                module = vars(sys.modules.get(type(detector).__module__, sys))
                shared = (*vars(type(detector)).items(), *module.items())
                holdings[name] = [value for key, value in shared if not key.startswith("__")]
            holdings[name].append(detector)
        return holdings

    def observe(self, subject: Event | Step, run: Run, seq: int, updates: list[FindingUpdate]) -> None:
        route = self._routes.get((run.session, type(subject)))
        if route is None:
            route = self._routes[run.session, type(subject)] = self._route(type(subject), run)
        for name, scope, detector in route:
            try:
                for report in detector.observe(subject, run) or ():
                    self._post(name, scope, report, seq, updates)
            except _FAULTS as error:
                self.switch_off(name, f"{describe_failure(error)} (at event e{seq})")

    def finish(self, seq: int, updates: list[FindingUpdate]) -> None:
        for (name, scope), (detector, run) in list(self._instances.items()):
            try:
                reports: Iterable[object] = detector.finish(run) if name in self._classes else ()
                for report in reports or ():
                    self._post(name, scope, report, seq, updates)
            except _FAULTS as error:
                self.switch_off(name, f"{describe_failure(error)} (at the end of the run)")

    def _route(self, kind: type, run: Run) -> list[tuple[str, str, Detector]]:
        route = []
        for name, detector in list(self._classes.items()):
            scope = run.session if detector.scope == "session" else ""
            if (name, scope) not in self._instances:
                fields = {
                    key: value for key, value in self._settings.get(name, {}).items() if key != "enabled"
                }
                try:
                    self._instances[name, scope] = (detector(**fields), run)
                except _FAULTS as error:
                    self.switch_off(name, describe_failure(error))
                    continue
            if issubclass(kind, observed_types(detector)):
                route.append((name, scope, self._instances[name, scope][0]))
        return route

    def _post(self, name: str, scope: str, report: object, seq: int, updates: list[FindingUpdate]) -> None:
        if isinstance(report, Finding):
            if not all(0 < event.seq <= seq for event in report.evidence):
                raise ValueError("its finding cites an event that is not in the run")
        elif not isinstance(report, Withdrawal):
            raise TypeError(f"it gave a {type(report).__name__}, not a Finding or a Withdrawal")
        if update := self._board.post(name, scope, report):
            updates.append(update)

    def switch_off(self, name: str, reason: str) -> None:
        self._errors[name] = reason
        self._classes.pop(name, None)
        self._routes = {}
        self._instances = {key: value for key, value in self._instances.items() if key[0] != name}


def is_in_detector(frame: FrameType | None) -> bool:
    """Whether a stack is inside a call that the dispatcher made, where an overrun would be caught."""
    callers = (Dispatcher.observe.__code__, Dispatcher.finish.__code__, Dispatcher._route.__code__)
    while frame and (frame := frame.f_back):
        if frame.f_code in callers:
            return True
    return False
