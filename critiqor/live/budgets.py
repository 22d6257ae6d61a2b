"""Holds live runs to their budgets. Nearing or passing one is written into the run's evidence."""

import time
from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

from critiqor.analysis.board import FindingUpdate
from critiqor.events import Event
from critiqor.fleet.budgets import Account, spent_today
from critiqor.fleet.days import DayBook
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor

Stop = Callable[[LiveRun, str, str | None], None]
"""Given the reason, and the day if the budget is a day's."""


class BudgetKeeper:
    def __init__(self, supervisor: Supervisor, stop: Stop | None) -> None:
        self._settings = supervisor.settings
        self._book = DayBook(supervisor.store.root)
        self._stop = stop
        self._accounts: WeakKeyDictionary[LiveRun, Account] = WeakKeyDictionary()

    def __call__(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /) -> None:
        if run not in self._accounts:
            is_held = self._stop is not None and self._settings.guard.mode == "on"
            self._accounts[run] = Account(run.folder.id, self._settings, self._book, is_held=is_held)
        account = self._accounts[run]
        account.follow(events, run.info.source.framework)
        # What was noted before a restart may be further down.
        if run.caught_up.is_set() and (notes := account.settle()):
            for note in notes:
                if self._stop and note.state == "budget_exceeded":
                    day = None if note.details["per"] == "run" else account.day
                    self._stop(run, note.details["summary"], day)
            run.folder.append(notes)

    def spent_today(self) -> str | None:
        return spent_today(self._settings.budgets, self._book, time.time())
