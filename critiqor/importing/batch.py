"""Diagnosing many files and runs.

Workers convert files and run the engine. Whatever depends on order (a run's id, and its standing among the
runs before it) is done here, in the order of the inputs, so the result is the same for any number of workers.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from critiqor.diagnosis import Diagnosis, Source
from critiqor.errors import CritiqorError
from critiqor.importing.adoption import adopt
from critiqor.importing.drafts import Draft, draft_runs
from critiqor.importing.executors import Workers
from critiqor.importing.inputs import Input, LogFile, Problem
from critiqor.importing.kinship import originals_first
from critiqor.importing.stamp import Stamp
from critiqor.runs.finalize import RUNS_COMPARED, derive_diagnosis, store_diagnosis
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore
from critiqor.runs.summary import summarize
from critiqor.settings import Settings


@dataclass(frozen=True)
class Notice:
    """Worth telling, and no failure."""

    message: str


@dataclass(frozen=True)
class Finished:
    """One more input has been dealt with."""

    skipped: bool = False


@dataclass(frozen=True)
class _Due:
    folder: RunFolder
    source: Source | None = None
    """The file that was asked for, which need not be the one that the run was first made from."""


@dataclass(frozen=True)
class _Derived:
    diagnosis: Diagnosis
    key: str | None
    """Of the evidence that it was derived from."""


Report = Diagnosis | Problem | Notice | Finished


class Batch:
    def __init__(self, store: RunStore, settings: Settings, workers: Workers, scratch: Path) -> None:
        self._store = RunStore(store.root.absolute())  # a worker may have another working directory
        self._settings = settings
        self._workers = workers
        self._scratch = scratch.absolute()
        self._stamp = Stamp(settings)
        self._summary_of = lru_cache(2 * RUNS_COMPARED)(summarize)
        self._latest_stored = 0
        self._taken: set[str] = set()

    def diagnose(self, inputs: Sequence[Input]) -> Iterator[Report]:
        waiting: deque[_Due | Report] = deque()

        def stale_runs() -> Iterator[RunFolder | None]:
            for entry in self._adopted(inputs):
                waiting.append(entry)
                if isinstance(entry, _Due):
                    self._taken.add(entry.folder.id)
                yield (
                    entry.folder if isinstance(entry, _Due) and not self._stamp.is_on(entry.folder) else None
                )

        for derived in self._workers.in_order(partial(_derive, settings=self._settings), stale_runs()):
            entry = waiting.popleft()
            yield self._conclude(entry, derived) if isinstance(entry, _Due) else entry

    def _adopted(self, inputs: Sequence[Input]) -> Iterator[_Due | Report]:
        files = (item if isinstance(item, LogFile) else None for item in inputs)
        drafts = self._workers.in_order(partial(draft_runs, scratch=self._scratch), files)
        held: deque[Draft] = deque()
        for item, drafted in zip(inputs, drafts, strict=True):
            if isinstance(item, Problem):
                yield item
                yield Finished()
            elif drafted:
                held += drafted.drafts
                while held and not held[0].age:  # one that may be a fork waits for the rest of the batch
                    yield from self._run_of(held.popleft())
                yield from map(Notice, drafted.notices)
                yield from [Problem(drafted.problem)] if drafted.problem else ()
                yield Finished(skipped=drafted.skipped)
        for draft in originals_first(list(held)):
            yield from self._run_of(draft)
        # Last, since a log that has grown can only replace the evidence of a run that is not being read.
        for stored in (item for item in inputs if isinstance(item, RunFolder)):
            if stored.status() == "live":
                yield Notice(f"{stored.id} is being recorded, and was left alone.")
            elif stored.id not in self._taken:
                yield _Due(RunFolder(self._store.root / stored.id))
            yield Finished()

    def _run_of(self, draft: Draft) -> Iterator[_Due | Notice]:
        folder, shares_with = adopt(draft, self._store, self._taken)
        draft.evidence.unlink(missing_ok=True)
        if shares_with:
            holders = ", ".join(shares_with)
            yield Notice(f"{draft.source.path}: the history that it shares with {holders} is counted there.")
        yield _Due(folder, draft.source)

    def _conclude(self, due: _Due, derived: _Derived | Problem | None) -> Diagnosis | Problem:
        if isinstance(derived, Problem):
            return derived
        folder = due.folder
        try:
            if derived is None or self._stamp.is_on(folder):
                diagnosis = folder.diagnosis()
            else:
                self._keep(folder, derived.diagnosis, derived.key)
                diagnosis = derived.diagnosis
        except CritiqorError as error:
            return Problem(str(error))
        return diagnosis.model_copy(update={"source": due.source}) if due.source else diagnosis

    def _keep(self, folder: RunFolder, diagnosis: Diagnosis, key: str | None) -> None:
        if folder.number <= self._latest_stored:  # a later run has seen its old score
            self._summary_of.cache_clear()
        self._latest_stored = max(self._latest_stored, folder.number)
        with folder.exclusive():
            if not folder.sealed or folder.info().key != key:
                raise CritiqorError(f"{folder.id} was imported again meanwhile. Run the command again.")
            store_diagnosis(folder, diagnosis, self._summary_of)
            self._stamp.put_on(folder)


def _derive(folder: RunFolder, settings: Settings) -> _Derived | Problem:
    try:
        with folder.exclusive():
            return _Derived(derive_diagnosis(folder, settings), folder.info().key)
    except CritiqorError as error:
        return Problem(str(error))
