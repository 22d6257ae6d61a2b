"""The guard: it turns a loop into orders, first to refuse the looping calls and then to end the turn."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from critiqor.analysis.board import FindingUpdate, OpenFinding
from critiqor.events import Event, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor.findings import Finding
from critiqor.live.controls import CallPattern, Order, changing_controls, control_state, stop_run
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor.live.watchers import add_watchers
from critiqor.steps import Step

REFUSALS_BEFORE_ENDING = 2
REPEATS_BEFORE_ENDING = 3
"""For a loop whose calls vary too much to be refused."""
LEAST_CERTAINTY = 0.8

_WORD = re.compile(r"[\w.:-]*")


def add_guard_and_watchers(supervisor: Supervisor) -> None:
    """For sources that take orders. A spent budget stops a run only under the guard."""
    mode = supervisor.settings.guard.mode
    if mode != "off":
        supervisor.listeners.append(Guard(supervisor, dry_run=mode == "dry-run"))
    add_watchers(supervisor, stop={"on": _stop, "dry-run": _pretend_to_stop}.get(mode))


def _stop(run: LiveRun, reason: str) -> None:
    if control_state(run.folder) == "running":
        stop_run(run.folder, reason)


def _pretend_to_stop(run: LiveRun, reason: str) -> None:
    latest = run.recent[-1][0]
    details = {"reason": reason, "dry_run": True}
    run.folder.append(
        [StateTransition(state="guard_stopped", details=details, time=latest.time, session=latest.session)]
    )


@dataclass
class _Case:
    """One loop in one turn."""

    entry: OpenFinding
    latest: Event
    calls: tuple[CallPattern, ...] = ()
    repeats: int = -1
    refusals: int = 0
    moved_on: bool = False
    """The agent has since tried something else, which may have removed the cause."""

    @property
    def ending(self) -> bool:
        return self.refusals >= REFUSALS_BEFORE_ENDING or self.repeats >= REPEATS_BEFORE_ENDING

    def order(self, dry_run: bool) -> Order:
        summary = self.entry.finding.summary
        refusal = (
            f"Critiqor refused this call, because you are repeating yourself in a loop. {summary} "
            "Do something different, or tell the user what is in the way. If you keep on, the run is ended."
        )
        return Order(
            act="end" if self.ending else "refuse",
            finding=self.entry.id,
            session=self.latest.session,
            turn=self.latest.turn,
            reason=f"Critiqor ended the run, because the loop went on. {summary}" if self.ending else refusal,
            calls=() if self.ending else self.calls,
            dry_run=dry_run,
        )


_Cases = dict[str, _Case]


class Guard:
    """What it knows comes from the evidence alone, so it takes up a case again after a restart."""

    def __init__(self, supervisor: Supervisor, *, dry_run: bool) -> None:
        self._supervisor = supervisor
        self._dry_run = dry_run
        self._cases: WeakKeyDictionary[LiveRun, _Cases] = WeakKeyDictionary()
        self._given: WeakKeyDictionary[LiveRun, tuple[Order, ...]] = WeakKeyDictionary()

    def __call__(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /) -> None:
        cases = self._cases.setdefault(run, {})
        loops = [update for update in updates if update.entry.finding.mode == "infinite_tool_loop"]
        if cases or loops:
            items: list[Event | FindingUpdate] = [*events, *loops]
            for item in sorted(items, key=_position):
                if isinstance(item, FindingUpdate):
                    _weigh(item, cases)
                else:
                    _follow(item, cases)
        orders = tuple(case.order(self._dry_run) for case in cases.values() if self._stands(case))
        if run.caught_up.is_set() and orders != self._given.get(run, ()):
            with changing_controls(run.folder) as controls:
                controls.orders = self._given[run] = orders

    def _stands(self, case: _Case) -> bool:
        detector, tool, agent = case.entry.detector, case.entry.finding.tool, case.latest.agent
        silenced = any(rule.matches(detector, tool, agent) for rule in self._supervisor.settings.silence)
        return not silenced and (case.ending or not case.moved_on)


def _position(item: Event | FindingUpdate) -> int:
    return _latest(item.entry.finding).seq if isinstance(item, FindingUpdate) else item.seq


def _latest(finding: Finding) -> Event:
    return max(finding.evidence, key=lambda event: event.seq)


def _weigh(update: FindingUpdate, cases: _Cases) -> None:
    entry, finding = update.entry, update.entry.finding
    grave = finding.severity in ("high", "critical") and finding.certainty >= LEAST_CERTAINTY
    if update.change == "withdrawn" or not grave:
        cases.pop(entry.id, None)
        return
    case = cases.setdefault(entry.id, _Case(entry, _latest(finding)))
    case.entry, case.latest, case.calls = entry, _latest(finding), _patterns(finding)
    case.repeats += 1
    case.moved_on = False


def _follow(event: Event, cases: _Cases) -> None:
    for finding, case in list(cases.items()):
        if event.session != case.latest.session:
            continue
        if isinstance(event, ToolCallEvent):
            text = _sorted_json(event)
            case.moved_on |= not any(pattern.matches(event.tool, text) for pattern in case.calls)
        elif isinstance(event, StateTransition) and event.state == "guard_blocked":
            case.refusals += event.details.get("finding") == finding
        elif (
            isinstance(event, StateTransition)
            and event.state == "turn_start"
            and event.turn != case.latest.turn
        ):
            del cases[finding]


def _patterns(finding: Finding) -> tuple[CallPattern, ...]:
    """One for each call of the loop. It leaves open the part that varies, such as an id."""
    by_meaning: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    by_tool: defaultdict[str, list[str]] = defaultdict(list)
    for call in {event.seq: event for event in finding.evidence if isinstance(event, ToolCallEvent)}.values():
        by_meaning[call.tool, Step(call, ToolOutputEvent()).call_key].add(_sorted_json(call))
        by_tool[call.tool].append(_sorted_json(call))
    patterns = [_pattern(tool, sorted(texts)) for (tool, _), texts in by_meaning.items()]
    for tool, texts in by_tool.items():
        if len(set(texts)) == len(texts) > 2:  # never the same twice, but perhaps only one word changes
            wide = _pattern(tool, texts)
            if all(_WORD.fullmatch(text.removeprefix(wide.starts).removesuffix(wide.ends)) for text in texts):
                patterns = [*(pattern for pattern in patterns if pattern.tool != tool), wide]
    return tuple(patterns)


def _pattern(tool: str, texts: list[str]) -> CallPattern:
    if len(texts) == 1:
        return CallPattern(tool=tool, starts=texts[0])
    ends = _shared_start([text[::-1] for text in texts])[::-1]
    return CallPattern(tool=tool, starts=_shared_start(texts), ends=ends)


def _shared_start(texts: list[str]) -> str:
    """Up to the word in which they first differ."""
    first, last = min(texts), max(texts)  # what these two share, all do
    differences = (at for at, (one, other) in enumerate(zip(first, last, strict=False)) if one != other)
    shared = first[: next(differences, len(first))]
    unfinished = _WORD.match(shared[::-1])
    return shared[: len(shared) - unfinished.end()] if unfinished else shared


def _sorted_json(call: ToolCallEvent) -> str:
    return json.dumps(call.args, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
