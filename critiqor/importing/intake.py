"""From the inputs of a batch to the runs that are due for a diagnosis, in the order of the inputs."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from critiqor.diagnosis import Source
from critiqor.importing.adoption import adopt
from critiqor.importing.drafts import Draft, Drafted, Earlier, Job, draft_runs
from critiqor.importing.ending import QUIET_SECONDS
from critiqor.importing.executors import Workers
from critiqor.importing.inputs import Input, LogFile, Problem
from critiqor.importing.kinship import originals_first
from critiqor.importing.receipts import Kept, Receipt, Receipts
from critiqor.importing.spells import in_spells
from critiqor.runs.folder import RunFolder
from critiqor.runs.ledger import Ledger
from critiqor.runs.store import RunStore


@dataclass(frozen=True)
class Notice:
    """Worth telling, and no failure."""

    message: str


@dataclass(frozen=True)
class Finished:
    """One more input has been dealt with."""

    skipped: bool = False


@dataclass(frozen=True)
class Due:
    folder: RunFolder
    source: Source | None = None
    """The file that was asked for, which need not be the one that the run was first made from."""


Entry = Due | Problem | Notice | Finished


class Intake:
    def __init__(self, store: RunStore, workers: Workers, scratch: Path) -> None:
        self._store = store
        self._workers = workers
        self._scratch = scratch
        self._began = time.time()
        self._receipts = Receipts(store)
        self._open = ExitStack()
        self._ledger = Ledger(store.root, keeper=self._open)
        self._taken: set[str] = set()
        """The runs that are due already, which workers may be reading."""
        self._held: deque[Draft | Kept] = deque()
        self._origins: dict[Path, tuple[LogFile, Drafted]] = {}

    def entries(self, inputs: Sequence[Input]) -> Iterator[Entry]:
        with self._open:
            yield from self._entries(inputs)

    def _entries(self, inputs: Sequence[Input]) -> Iterator[Entry]:
        plans = [self._plan(item) if isinstance(item, LogFile) else None for item in inputs]
        jobs = (plan if isinstance(plan, Job) else None for plan in plans)
        drafts = in_spells(self._workers.in_order(partial(draft_runs, scratch=self._scratch), jobs))
        for item, plan, drafted in zip(inputs, plans, drafts, strict=True):
            if isinstance(item, Problem):
                yield from (item, Finished())
            elif isinstance(item, LogFile) and (outcome := plan if isinstance(plan, Receipt) else drafted):
                yield from self._of_file(item, outcome)
        adopted = {id(entry): list(self._run_of(entry)) for entry in originals_first(list(self._held))}
        for entry in self._held:
            yield from adopted[id(entry)]
        # Last, since a log that has grown can only replace the evidence of a run that is not being read.
        for stored in (item for item in inputs if isinstance(item, RunFolder)):
            if stored.status() == "live":
                yield Notice(f"{stored.id} is being recorded, and was left alone.")
            elif stored.id not in self._taken:
                yield self._due(stored.id, None)
            yield Finished()

    def _plan(self, file: LogFile) -> Receipt | Job:
        receipt = self._receipts.find(file)
        if receipt and self._receipts.is_current(receipt, file):
            return receipt
        if receipt and receipt.growth:
            evidence = RunFolder(self._store.root / receipt.runs[0].run_id).events_path
            return Job(file, Earlier(receipt.growth, evidence))
        return Job(file)

    def _of_file(self, file: LogFile, outcome: Receipt | Drafted) -> Iterator[Entry]:
        if isinstance(outcome, Receipt):
            self._held += outcome.runs
        else:
            self._held += outcome.drafts
            self._origins.update({draft.evidence: (file, outcome) for draft in outcome.drafts})
            self._keep_receipt(file, outcome)
        # A session that may be a fork waits for the rest of the batch, and so does all that comes after it.
        while self._held and not (isinstance(first := self._held[0], Draft) and first.started is not None):
            yield from self._run_of(self._held.popleft())
        yield from map(Notice, outcome.notices)
        if isinstance(outcome, Drafted) and outcome.problem:
            yield Problem(outcome.problem)
        yield Finished(skipped=outcome.skipped)

    def _run_of(self, entry: Draft | Kept) -> Iterator[Entry]:
        if isinstance(entry, Kept):
            yield self._due(entry.run_id, entry.source)
            return
        folder, shares_with, is_whole = adopt(entry, self._store, self._ledger, self._taken)
        entry.evidence.unlink(missing_ok=True)
        file, drafted = self._origins.pop(entry.evidence)
        if is_whole:
            drafted.kept[entry.evidence] = Kept(run_id=folder.id, key=folder.info().key, source=entry.source)
            self._keep_receipt(file, drafted)
        elif folder.status() == "live":
            yield Notice(
                f"{entry.source.path} is being recorded as {folder.id}, which is reported as it stands. "
                "Diagnose it again once that has ended, to add what came before the recording."
            )
        if shares_with:
            holders = ", ".join(shares_with)
            yield Notice(f"{entry.source.path}: the history that it shares with {holders} is counted there.")
        yield self._due(folder.id, entry.source)

    def _keep_receipt(self, file: LogFile, drafted: Drafted) -> None:
        """Once all of the file's drafts have their runs."""
        if drafted.state and not drafted.problem and len(drafted.kept) == len(drafted.drafts):
            quiet_at = max((draft.ended for draft in drafted.drafts), default=0) + QUIET_SECONDS
            receipt = Receipt(
                state=drafted.state,
                format=drafted.format,
                expires=quiet_at if quiet_at > self._began else None,
                skipped=drafted.skipped,
                growth=drafted.growth,
                notices=drafted.notices,
                runs=[drafted.kept[draft.evidence] for draft in drafted.drafts],
            )
            self._receipts.keep(file, receipt)

    def _due(self, run_id: str, source: Source | None) -> Due:
        self._taken.add(run_id)
        return Due(RunFolder(self._store.root / run_id), source)
