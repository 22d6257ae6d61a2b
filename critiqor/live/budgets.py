"""Holds live runs to their budgets. Nearing or passing one is written into the run's evidence."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from weakref import WeakKeyDictionary

from critiqor.analysis.board import FindingUpdate
from critiqor.analysis.prices import Bill, PriceList
from critiqor.events import Event, StateTransition, TokenUsage
from critiqor.fleet.days import DayBook
from critiqor.fleet.spend import UNKNOWN, Spend, day_of, spend_of
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor.settings import Budget
from critiqor.wording import counted, dollars, excerpt

Stop = Callable[[LiveRun, str, str | None], None]
"""Given the reason, and the day if the budget is a day's."""

_STATES_OF_WORK = ("turn_start", "model_start")
_SPENDERS = {"run": "This run has", "agent": "Today this agent has", "day": "Today the agents have"}

_Key = tuple[str, str, str]
"""A note's state, budget and model."""


@dataclass
class _Account:
    """One run's spend."""

    bill: Bill
    days: defaultdict[str, defaultdict[str, Spend]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(Spend))
    )
    """For each day, by agent."""
    unsaved_days: set[str] = field(default_factory=set)
    day: str = ""
    """That of its latest work."""
    agents: dict[str, str] = field(default_factory=dict)
    """By session."""
    unpriced: dict[tuple[str, str], None] = field(default_factory=dict)
    """Agent and model."""
    due: dict[_Key, StateTransition] = field(default_factory=dict)
    noted: set[_Key] = field(default_factory=set)

    def is_news(self, key: _Key) -> bool:
        """A warning is none once its budget is known to be spent."""
        state, budget, model = key
        is_late = state == "budget_warning" and ("budget_exceeded", budget, model) in self.noted
        return key not in self.noted and not is_late


class BudgetKeeper:
    """It judges each model call, so what it notes does not depend on how the events were batched."""

    def __init__(self, supervisor: Supervisor, stop: Stop | None) -> None:
        self._budgets = supervisor.settings.budgets
        self._prices = PriceList(supervisor.settings.prices)
        self._book = DayBook(supervisor.store.root)
        self._stop = stop
        self._accounts: WeakKeyDictionary[LiveRun, _Account] = WeakKeyDictionary()

    def __call__(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /) -> None:
        account = self._accounts.get(run) or self._accounts.setdefault(run, _Account(Bill(self._prices)))
        elsewhere = cache(partial(self._book.totals, without_run=run.folder.id))
        for event in events:
            if event.agent:
                account.agents[event.session] = event.agent
            if type(event) is StateTransition and event.state.startswith("budget_"):
                account.noted.add(_key(event))
            elif _is_work(event):
                agent = account.agents.get(event.session, UNKNOWN)
                self._enter(account, agent, event)
                for note in self._notes(account, agent, event, elsewhere):
                    account.due.setdefault(_key(note), note)
        if run.caught_up.is_set():  # what was noted before a restart may be further down
            self._settle(run, account)

    def spent_today(self) -> str | None:
        """Why no new run may start, if the budget of the whole day is spent."""
        day = day_of(time.time())
        for budget in self._budgets:
            if budget.per == "day" and budget.agent is None:
                for state, details in _standing(
                    budget, day, "", [self._book.totals(day, without_run="")], []
                ):
                    if state == "budget_exceeded":
                        return str(details["summary"])
        return None

    def _enter(self, account: _Account, agent: str, work: Event) -> None:
        day = day_of(work.time or time.time())
        if day != account.day:  # yesterday's budget must not stop today's work
            account.day = day
            account.due = {key: note for key, note in account.due.items() if note.details["per"] == "run"}
        if type(work) is TokenUsage:
            spend = spend_of(work, account.bill)
            account.days[day][agent].add(spend)
            account.unsaved_days.add(day)
            if spend.unpriced_calls:
                account.unpriced[agent, work.model or UNKNOWN] = None

    def _notes(
        self, account: _Account, agent: str, work: Event, elsewhere: Callable[[str], Mapping[str, Spend]]
    ) -> Iterator[StateTransition]:
        unpriced = [model for user, model in account.unpriced if user == agent]
        for budget in self._budgets:
            if budget.agent not in (None, agent):
                continue
            spends: Iterable[Mapping[str, Spend]]
            if budget.per == "run":
                period, spends = "run", account.days.values()
            else:
                period, spends = account.day, [account.days[account.day], elsewhere(account.day)]
            for state, details in _standing(budget, period, agent, spends, unpriced):
                yield StateTransition(
                    state=state, details=details, time=time.time(), session=work.session, agent=work.agent
                )

    def _settle(self, run: LiveRun, account: _Account) -> None:
        while account.unsaved_days:
            day = account.unsaved_days.pop()
            self._book.save(day, run.folder.id, account.days[day])
        notes = [note for key, note in account.due.items() if account.is_news(key)]
        for note in notes:
            if self._stop and note.state == "budget_exceeded":
                self._stop(
                    run, note.details["summary"], None if note.details["per"] == "run" else account.day
                )
        if notes:
            run.folder.append(notes)
        account.noted.update(account.due)
        account.due.clear()


def _is_work(event: Event) -> bool:
    return type(event) is TokenUsage or (type(event) is StateTransition and event.state in _STATES_OF_WORK)


def _key(note: StateTransition) -> _Key:
    return note.state, str(note.details.get("budget")), str(note.details.get("model"))


def _standing(
    budget: Budget, period: str, agent: str, spends: Iterable[Mapping[str, Spend]], unpriced: Iterable[str]
) -> Iterator[tuple[str, dict[str, object]]]:
    """The state and the details of each note that is true now."""
    counted_agent = agent if budget.per == "agent" else budget.agent
    total = Spend()
    for by_agent in spends:
        for name, spend in by_agent.items():
            if counted_agent in (None, name):
                total.add(spend)
    unit, spent = ("dollars", total.dollars) if budget.dollars else ("tokens", total.tokens)
    limit = budget.dollars or budget.tokens or 0
    identity = {"budget": f"{limit:g} {unit}/{period}/{counted_agent or 'all'}", "per": budget.per}
    if spent >= limit * budget.warn_at:
        state = "budget_exceeded" if spent >= limit else "budget_warning"
        summary = _summary(budget, spent, limit)
        yield state, {**identity, "unit": unit, "spent": spent, "limit": limit, "summary": summary}
    if budget.dollars:
        for model in unpriced:
            summary = f"`{excerpt(model)}` has no known price, so the dollar budget cannot count it."
            yield "budget_unpriced", {**identity, "model": model, "summary": summary}


def _summary(budget: Budget, spent: float, limit: float) -> str:
    so_far, allowed = (dollars(n) if budget.dollars else counted(round(n), "token") for n in (spent, limit))
    standing = ", close to" if spent < limit else " and used up"
    return f"{_SPENDERS[budget.per]} spent {so_far}{standing} the budget of {allowed}."
