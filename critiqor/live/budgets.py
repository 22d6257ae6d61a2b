"""Holds live runs to their budgets. Nearing or passing one is written into the run's evidence."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from critiqor.analysis.board import FindingUpdate
from critiqor.analysis.prices import PriceList
from critiqor.events import Event, StateTransition, TokenUsage
from critiqor.fleet.days import DayBook
from critiqor.fleet.spend import UNKNOWN, Spend, day_of, spend_of
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor.settings import Budget
from critiqor.wording import counted, dollars, excerpt

Stop = Callable[[LiveRun, str], None]

_STATES_OF_WORK = ("turn_start", "model_start")


@dataclass
class _Account:
    days: defaultdict[str, defaultdict[str, Spend]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(Spend))
    )
    unsaved_days: set[str] = field(default_factory=set)
    agents: dict[str, str] = field(default_factory=dict)
    """By session."""
    unpriced: dict[tuple[str, str], None] = field(default_factory=dict)
    """Agent and model."""
    working: dict[str, Event] = field(default_factory=dict)
    """For each agent that has worked since the last check, its latest event."""
    noted: set[tuple[object, ...]] = field(default_factory=set)


class BudgetKeeper:
    def __init__(self, supervisor: Supervisor, stop: Stop | None) -> None:
        self._budgets = supervisor.settings.budgets
        self._prices = PriceList(supervisor.settings.prices)
        self._book = DayBook(supervisor.store.root)
        self._stop = stop
        self._accounts: WeakKeyDictionary[LiveRun, _Account] = WeakKeyDictionary()

    def __call__(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /) -> None:
        account = self._accounts.get(run) or self._accounts.setdefault(run, _Account())
        for event in events:
            self._enter(account, event)
        if not run.caught_up.is_set():  # what was noted before a restart may be further down
            return
        while account.unsaved_days:
            day = account.unsaved_days.pop()
            self._book.save(day, run.folder.id, account.days[day])
        notes = [note for note in self._notes(account) if _is_new(note, account.noted)]
        account.working.clear()
        for note in notes:
            if self._stop and note.state == "budget_exceeded":
                self._stop(run, note.details["summary"])
        if notes:
            run.folder.append(notes)

    def _enter(self, account: _Account, event: Event) -> None:
        if event.agent:
            account.agents[event.session] = event.agent
        agent = account.agents.get(event.session, UNKNOWN)
        if type(event) is TokenUsage:
            day = day_of(event.time or time.time())
            spend = spend_of(event, self._prices)
            account.days[day][agent].add(spend)
            account.unsaved_days.add(day)
            account.working[agent] = event
            if spend.unpriced_calls:
                account.unpriced[agent, event.model or UNKNOWN] = None
        elif type(event) is StateTransition:
            if event.state in _STATES_OF_WORK:
                account.working[agent] = event
            elif event.state.startswith("budget_"):
                _is_new(event, account.noted)

    def _notes(self, account: _Account) -> Iterator[StateTransition]:
        for agent, event in account.working.items():
            for budget in self._budgets:
                if budget.agent in (None, agent):
                    for state, details in self._standing(
                        budget, account, agent, day_of(event.time or time.time())
                    ):
                        yield StateTransition(
                            state=state,
                            details=details,
                            time=time.time(),
                            session=event.session,
                            agent=event.agent,
                        )

    def _standing(
        self, budget: Budget, account: _Account, agent: str, day: str
    ) -> Iterator[tuple[str, dict[str, object]]]:
        counted_agent = agent if budget.per == "agent" else budget.agent
        total = Spend()
        for agents in account.days.values() if budget.per == "run" else [self._book.totals(day)]:
            for name, spend in agents.items():
                if counted_agent in (None, name):
                    total.add(spend)
        unit, spent = ("dollars", total.dollars) if budget.dollars else ("tokens", total.tokens)
        limit = budget.dollars or budget.tokens or 0
        period = "run" if budget.per == "run" else day
        identity = {"budget": f"{limit:g} {unit}/{period}/{counted_agent or 'all'}", "per": budget.per}
        if spent >= limit * budget.warn_at:
            state = "budget_exceeded" if spent >= limit else "budget_warning"
            summary = _summary(budget, spent, limit)
            yield state, {**identity, "unit": unit, "spent": spent, "limit": limit, "summary": summary}
        if budget.dollars:
            for user, model in account.unpriced:
                if user == agent:
                    summary = f"`{excerpt(model)}` has no known price, so the dollar budget cannot count it."
                    yield "budget_unpriced", {**identity, "model": model, "summary": summary}


def _summary(budget: Budget, spent: float, limit: float) -> str:
    spender = {"run": "This run has", "agent": "Today this agent has", "day": "Today the agents have"}[
        budget.per
    ]
    so_far, allowed = (dollars(n) if budget.dollars else counted(round(n), "token") for n in (spent, limit))
    standing = ", close to" if spent < limit else " and used up"
    return f"{spender} spent {so_far}{standing} the budget of {allowed}."


def _is_new(note: StateTransition, noted: set[tuple[object, ...]]) -> bool:
    key = (note.state, str(note.details.get("budget")), str(note.details.get("model")))
    is_new = key not in noted
    noted.add(key)
    return is_new
