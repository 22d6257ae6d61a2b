"""The guard of a live source: it brings a run's evidence up to date, and carries out what is decided."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary, WeakValueDictionary

import anyio

from critiqor.analysis.board import FindingUpdate
from critiqor.events import Event, StateTransition
from critiqor.guard.decision import worded
from critiqor.guard.loops import Order
from critiqor.guard.referee import Referee
from critiqor.hooks import Answer, Question
from critiqor.live.budgets import BudgetKeeper
from critiqor.live.controls import changing_controls, control_path, stop_reason, stop_run, take_orders
from critiqor.live.following.follower import Follower
from critiqor.live.hook_server import OBSERVER
from critiqor.live.peers import peers
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor

TIME_TO_ANSWER = 0.15
"""Kept back from a hook's patience, so that what is recorded as said has reached the agent."""
WAITING_SHARE = 0.6
"""Of what is left, this much may go on waiting for an agent to write its log."""
FIRST_LINES_SECONDS = 0.25
LOOK_AGAIN_SECONDS = 0.01
MOST_STRANGERS = 1000

log = logging.getLogger(__name__)


@dataclass
class _Charge:
    """One run in the guard's care."""

    referee: Referee
    is_hooked: bool = False
    """Whether the agent's own hooks have asked about it."""
    orders: tuple[Order, ...] | None = None
    """Those last given to its observer."""
    overspent: tuple[str, str | None] | None = None
    """A stop that waits until there is something to enforce it."""


class Guard:
    def __init__(self, supervisor: Supervisor, address: Path) -> None:
        self.address = address
        """Where hooks ask."""
        self._supervisor = supervisor
        self._wanted = supervisor.settings.guard
        self._dry_run = self._wanted.mode == "dry-run"
        holds_budgets = self._wanted.mode != "off" and self._wanted.budgets
        self.budgets = BudgetKeeper(supervisor, self._stop if holds_budgets else None)
        self.followers: list[Follower] = []
        """Add those that record the sessions, so that a question need not wait for their next look."""
        self.has_seen_work = self.has_been_asked = False
        self._charges: WeakKeyDictionary[LiveRun, _Charge] = WeakKeyDictionary()
        self._runs: WeakValueDictionary[str, LiveRun] = WeakValueDictionary()
        """By session."""
        self._strangers: set[str] = set()
        """Sessions that asked, and that no follower found."""

    def __call__(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /) -> None:
        charge = self._charges.get(run)
        if charge is None or charge.referee.engine is not run.engine:
            charge = self._charges[run] = _Charge(Referee(run.engine))
        charge.referee.follow(events, updates)
        self._runs.update(dict.fromkeys((event.session for event in events), run))
        self.has_seen_work |= bool(events) and run.caught_up.is_set()
        if run.caught_up.is_set() and self._wanted.mode != "off" and not charge.is_hooked:
            self._give_orders(run, charge)

    async def decide(self, agent: str, question: Question, deadline: float) -> Answer | None:
        self.has_been_asked = True
        deadline -= TIME_TO_ANSWER
        with anyio.move_on_after((deadline - time.time()) * WAITING_SHARE):
            await self._gather_evidence(agent, question)
        if time.time() > deadline:
            return None
        run = self._run_of(question)
        if run and agent != OBSERVER:
            self._hook_up(run)
        if stopped := stop_reason(run.folder) if run else self._spent_before_starting():
            return _answer_while_stopped(question, stopped, can_resume=run is not None)
        if run is None or self._wanted.mode == "off":
            return None
        decision = self._charges[run].referee.decide(question, time.time(), has_orders=agent == OBSERVER)
        if decision and decision.is_news:
            run.folder.append([decision.record(question.session, time.time(), dry_run=self._dry_run)])
        return None if self._dry_run else decision

    def others_to_ask(self, question: Question) -> list[Path]:
        """A session that this process does not record may be recorded by another that shares its folder."""
        others = () if self._run_of(question) else peers(self._supervisor.store)
        return [peer.socket for peer in others if peer.socket and peer.socket != self.address.absolute()]

    async def _gather_evidence(self, agent: str, question: Question) -> None:
        """A new session has no log yet as its first turn starts, and some never get one."""
        await self._catch_up(agent, question)
        if not self._run_of(question) and question.moment != "turn" and self._is_new(question.session):
            with anyio.move_on_after(FIRST_LINES_SECONDS if question.call else None):
                while not self._run_of(question):
                    await self._catch_up(agent, question, after=LOOK_AGAIN_SECONDS)
        while (run := self._run_of(question)) and self._charges[run].referee.lacks_evidence(question):
            await self._catch_up(agent, question, after=LOOK_AGAIN_SECONDS)

    async def _catch_up(self, agent: str, question: Question, after: float = 0) -> None:
        await anyio.sleep(after)
        run = self._run_of(question)
        for follower in self.followers:
            if follower.agent.name == agent:
                # In a task of its own, since a reading that is cancelled halfway would lose events.
                self._supervisor.tasks.start_soon(_read, follower, question.session, read := anyio.Event())
                await read.wait()
                recording = follower.recording_of(question.parent or question.session)
                run = recording.run if recording else run
        if run:
            await run.catch_up()

    def _is_new(self, session: str) -> bool:
        if len(self._strangers) > MOST_STRANGERS:
            self._strangers.clear()
        is_new = session not in self._strangers
        self._strangers.add(session)
        return is_new

    def _run_of(self, question: Question) -> LiveRun | None:
        runs = (self._runs.get(session) for session in (question.session, question.parent) if session)
        return next((run for run in runs if run and not run.ended.is_set()), None)

    def _hook_up(self, run: LiveRun) -> None:
        charge = self._charges[run]
        if not charge.is_hooked:
            charge.is_hooked = True
            take_orders(self._supervisor, run)
            if charge.overspent:
                self._stop(run, *charge.overspent)

    def _give_orders(self, run: LiveRun, charge: _Charge) -> None:
        orders = charge.referee.loops.orders(time.time(), dry_run=self._dry_run) if self._wanted.loops else ()
        if orders != charge.orders and control_path(run.folder).exists():
            with changing_controls(run.folder) as controls:
                controls.orders = charge.orders = orders
                controls.socket = (
                    str(self.address) if self._wanted.send_back or self._wanted.irreversible else None
                )

    def _spent_before_starting(self) -> str | None:
        is_held = self._wanted.mode == "on" and self._wanted.budgets
        return self.budgets.spent_today() if is_held else None

    def _stop(self, run: LiveRun, reason: str, day: str | None) -> None:
        if self._dry_run:
            latest, details = run.recent[-1][0], {"reason": reason, "dry_run": True}
            stop = StateTransition(
                state="guard_stopped", details=details, time=latest.time, session=latest.session
            )
            run.folder.append([stop])
        elif not control_path(run.folder).exists():  # nothing would enforce it, so it is not yet true
            self._charges[run].overspent = reason, day
        elif not run.folder.sealed:
            stop_run(run.folder, reason, day=day)


def _answer_while_stopped(question: Question, reason: str, *, can_resume: bool) -> Answer | None:
    """The model reads why a call is refused, and the user why a turn is."""
    advice = "`critiqor resume` lets it go on." if can_resume else "Raise the budget, or go on tomorrow."
    if question.call:
        advice = f"Make no more calls, and tell the user: {advice}"
    said = worded(f"Critiqor stopped the agent. {reason}", advice=advice)
    return None if question.moment == "finish" else Answer("end", said)


async def _read(follower: Follower, session: str, read: anyio.Event) -> None:
    try:
        await follower.catch_up(scan=follower.recording_of(session) is None)
    except Exception:  # the follower meets it again by itself, and reports it
        log.exception("The log of a session that asked could not be read")
    finally:
        read.set()
