"""One run's spend against the budgets, and the notes for its evidence on nearing or passing one."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from critiqor.analysis.prices import Bill, PriceList
from critiqor.events import Event, StateTransition, TokenUsage
from critiqor.fleet.days import DayBook
from critiqor.fleet.spend import UNKNOWN, Spend, day_of, spend_of
from critiqor.settings import Budget, Settings
from critiqor.wording import counted, dollars, excerpt

_STATES_OF_WORK = ("turn_start", "model_start")
_SPENDERS = {"run": "This run has", "agent": "Today this agent has", "day": "Today the agents have"}

_Key = tuple[str, str, str]
"""A note's state, budget and model."""


class Account:
    """It judges each model call, so what it notes does not depend on how the events were batched."""

    def __init__(self, run_id: str, settings: Settings, book: DayBook | None, *, is_held: bool) -> None:
        """`is_held`: the guard stops the run at its budget."""
        self.day = ""
        """That of its latest work."""
        self._run_id = run_id
        self._budgets = settings.budgets
        self._bill = Bill(PriceList(settings.prices))
        self._book = book
        self._is_held = is_held
        self._days: defaultdict[str, defaultdict[str, Spend]] = defaultdict(lambda: defaultdict(Spend))
        """For each day, by agent."""
        self._unsaved_days: set[str] = set()
        self._agents: dict[str, str] = {}
        """By session."""
        self._unpriced: dict[tuple[str, str], None] = {}
        """Agent and model."""
        self._due: dict[_Key, StateTransition] = {}
        self._noted: set[_Key] = set()

    def follow(self, events: Sequence[Event], framework: str = "generic") -> None:
        """An agent with no name of its own goes by its framework's, as in `critiqor cost`."""
        unnamed = UNKNOWN if framework == "generic" else framework
        elsewhere: dict[str, Mapping[str, Spend]] = {}
        for event in events:
            if event.agent:
                self._agents[event.session] = event.agent
            if type(event) is StateTransition and event.state.startswith("budget_"):
                self._noted.add(_key(event))
            elif _is_work(event):
                agent = self._agents.get(event.session, unnamed)
                self._enter(agent, event)
                for note in self._notes(agent, event, elsewhere):
                    self._due.setdefault(_key(note), note)

    def settle(self) -> list[StateTransition]:
        """Saves the day's spend, and gives the notes that the evidence lacks."""
        while self._book and self._unsaved_days:
            day = self._unsaved_days.pop()
            self._book.save(day, self._run_id, self._days[day])
        notes = [note for key, note in self._due.items() if self._is_news(key)]
        self._noted.update(self._due)
        self._due.clear()
        return notes

    def _is_news(self, key: _Key) -> bool:
        """A warning is none once its budget is known to be spent."""
        state, budget, model = key
        is_late = state == "budget_warning" and ("budget_exceeded", budget, model) in self._noted
        return key not in self._noted and not is_late

    def _enter(self, agent: str, work: Event) -> None:
        day = day_of(work.time or time.time())
        if day != self.day:  # yesterday's budget must not stop today's work
            self.day = day
            self._due = {key: note for key, note in self._due.items() if note.details["per"] == "run"}
        if type(work) is TokenUsage:
            spend = spend_of(work, self._bill)
            self._days[day][agent].add(spend)
            self._unsaved_days.add(day)
            if spend.unpriced_calls:
                self._unpriced[agent, work.model or UNKNOWN] = None

    def _notes(
        self, agent: str, work: Event, elsewhere: dict[str, Mapping[str, Spend]]
    ) -> Iterator[StateTransition]:
        """`elsewhere` keeps what the other runs spent on each day, so that a batch adds it up once."""
        unpriced = [model for user, model in self._unpriced if user == agent]
        for budget in self._budgets:
            if budget.agent not in (None, agent):
                continue
            spends: Iterable[Mapping[str, Spend]] = self._days.values()
            if budget.per != "run":
                if self._book and self.day not in elsewhere:
                    elsewhere[self.day] = self._book.totals(self.day, without_run=self._run_id)
                spends = [self._days[self.day], elsewhere.get(self.day, {})]
            period = "run" if budget.per == "run" else self.day
            for state, details in _standing(budget, period, agent, spends, unpriced):
                details["held"] = self._is_held
                yield StateTransition(
                    state=state, details=details, time=time.time(), session=work.session, agent=work.agent
                )


def spent_today(budgets: Iterable[Budget], book: DayBook, now: float) -> str | None:
    """Why no new run may start, if a budget for all agents' day is spent."""
    day = day_of(now)
    for budget in budgets:
        if budget.per == "day" and budget.agent is None:
            for state, details in _standing(budget, day, "", [book.totals(day, without_run="")], []):
                if state == "budget_exceeded":
                    return str(details["summary"])
    return None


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
