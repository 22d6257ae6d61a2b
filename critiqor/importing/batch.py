"""Diagnosing many files and runs.

Workers convert files and run the engine. Whatever depends on order (a run's id, and its standing among the
runs before it) is done here, in the order of the inputs, so the result is the same for any number of workers.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from critiqor.diagnosis import Diagnosis
from critiqor.errors import CritiqorError
from critiqor.importing.executors import Workers
from critiqor.importing.inputs import Input, Problem
from critiqor.importing.intake import Due, Entry, Finished, Intake, Notice
from critiqor.importing.spells import in_spells
from critiqor.importing.stamp import Stamp
from critiqor.runs.finalize import RUNS_COMPARED, derive_diagnosis, replay, store_diagnosis, stored_score
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore
from critiqor.settings import Settings


@dataclass(frozen=True)
class _Derived:
    diagnosis: Diagnosis
    key: str | None
    """Of the evidence that it was derived from."""
    is_live: bool = False
    """The run is being recorded, so its diagnosis is not to be stored."""


Report = Diagnosis | Problem | Notice | Finished


class Batch:
    def __init__(self, store: RunStore, settings: Settings, workers: Workers, scratch: Path) -> None:
        self._store = RunStore(store.root.absolute())  # a worker may have another working directory
        self._settings = settings
        self._workers = workers
        self._scratch = scratch.absolute()
        self._stamp = Stamp(settings)
        self._score_of = lru_cache(2 * RUNS_COMPARED)(partial(stored_score, self._store.root))
        self._latest_stored = 0

    def diagnose(self, inputs: Sequence[Input]) -> Iterator[Report]:
        return in_spells(self._reports(inputs))

    def _reports(self, inputs: Sequence[Input]) -> Iterator[Report]:
        waiting: deque[Entry] = deque()

        def stale_runs() -> Iterator[RunFolder | None]:
            for entry in in_spells(Intake(self._store, self._workers, self._scratch).entries(inputs)):
                waiting.append(entry)
                yield (
                    entry.folder if isinstance(entry, Due) and not self._stamp.is_on(entry.folder) else None
                )

        derive = partial(_derive, settings=self._settings)
        for derived in in_spells(self._workers.in_order(derive, stale_runs())):
            entry = waiting.popleft()
            yield self._conclude(entry, derived) if isinstance(entry, Due) else entry

    def _conclude(self, due: Due, derived: _Derived | Problem | None) -> Diagnosis | Problem:
        if isinstance(derived, Problem):
            return derived
        folder = due.folder
        try:
            if derived is None or self._stamp.is_on(folder):
                diagnosis = folder.diagnosis()
            else:
                if not derived.is_live:
                    self._keep(folder, derived.diagnosis, derived.key)
                diagnosis = derived.diagnosis
        except CritiqorError as error:
            return Problem(str(error))
        return diagnosis.model_copy(update={"source": due.source}) if due.source else diagnosis

    def _keep(self, folder: RunFolder, diagnosis: Diagnosis, key: str | None) -> None:
        if folder.number <= self._latest_stored:  # a later run has seen its old score
            self._score_of.cache_clear()
        self._latest_stored = max(self._latest_stored, folder.number)
        with folder.exclusive():
            if not folder.sealed or folder.info().key != key:
                raise CritiqorError(f"{folder.id} was imported again meanwhile. Run the command again.")
            store_diagnosis(folder, diagnosis, self._score_of)
            self._stamp.put_on(folder)


def _derive(folder: RunFolder, settings: Settings) -> _Derived | Problem:
    try:
        if folder.status() == "live":
            return _Derived(replay(folder, settings, finish=False).snapshot(), None, is_live=True)
        with folder.exclusive():
            return _Derived(derive_diagnosis(folder, settings), folder.info().key)
    except CritiqorError as error:
        return Problem(str(error))
