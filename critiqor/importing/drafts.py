"""A file's runs as finished evidence, ready to be moved into the runs folder. Workers make these."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.hung_plugins import PluginHung
from critiqor.importer import Importer
from critiqor.importing.bystanders import is_named_like_a_log, is_other_json
from critiqor.importing.checkpoints import Checkpoint, Growth, NotAnAddition, checksum_of
from critiqor.importing.formats import is_companion, recognize
from critiqor.importing.inputs import STDIN, LogFile
from critiqor.importing.receipts import Kept, state_of, states
from critiqor.importing.writing import EvidenceWriter
from critiqor.plugins import describe_failure
from critiqor.reading.log import Log


@dataclass(frozen=True)
class Draft:
    evidence: Path
    source: Source
    key: str
    """Equal for the same evidence, under any file name."""
    lineage: str
    """Equal for the same session, however much of it had been written."""
    place: str
    """Its file, and its position there. That is its lineage if it has no session."""
    has_session: bool
    state: str | None
    """Of the files that it was read from."""
    changed: float
    """When its file was last written or moved."""
    unreadable: int
    marks: Sequence[int]
    """For each line of the evidence, what the ledger knows it by."""
    started: float | None
    """When the session was made, if it may share its history with another."""
    ended: float
    checkpoint: Checkpoint | None


class Earlier(NamedTuple):
    growth: Growth
    evidence: Path


class Job(NamedTuple):
    file: LogFile
    earlier: Earlier | None = None
    """What the last import made of the file."""


@dataclass
class Drafted:
    """A file that fails half way keeps the runs that were whole by then."""

    drafts: list[Draft] = field(default_factory=list)
    skipped: bool = False
    notices: list[str] = field(default_factory=list)
    problem: str | None = None
    format: str | None = None
    state: str | None = None
    """Of the files, from before they were read."""
    growth: Growth | None = None
    kept: dict[Path, Kept] = field(default_factory=dict)
    """The run that each draft's evidence has gone into so far."""


def draft_runs(job: Job, scratch: Path) -> Drafted:
    """Safe to run twice at once, as a cluster does when it loses a worker."""
    if not scratch.is_dir():
        raise CritiqorError(
            f"A worker cannot see {scratch.parent}. Workers need the logs and the runs folder at the same "
            "paths as here: put both on a shared file system."
        )
    file = job.file
    log = Log(file.path, "The standard input" if file.name == STDIN else file.name, file.most_recent)
    if file.in_folder and is_companion(log):
        return Drafted()
    alone = state_of(log, None)
    try:
        name, importer = recognize(log)
    except CritiqorError as error:
        return (
            replace(_unrecognized(log, error), state=alone) if file.in_folder else Drafted(problem=str(error))
        )
    state = state_of(log, importer)
    # Recognising it has read the start, or all of a document, and it may have changed since.
    drafted = Drafted(format=name, state=state if state_of(log, None) == alone else None)
    try:
        _read(job, log, name, importer, scratch, drafted)
        if not (drafted.drafts or file.in_folder):
            drafted.problem = f"{log.name} is in the format {name}, but holds no agent activity."
    except NotAnAddition:
        return draft_runs(Job(file), scratch)
    except PluginHung as error:
        drafted.problem = f"Cannot read {log.name}. {error}"
    except CritiqorError as error:
        drafted.problem = str(error)
    except OSError:  # the disk is full, and no other file would fare better
        raise
    except (Exception, SystemExit) as error:
        drafted.problem = f"The importer {name} failed on {log.name}: {describe_failure(error)}."
    drafted.notices += (f"{file.name}: {notice}" for notice in log.omissions.notices())
    return drafted


def _unrecognized(log: Log, refusal: CritiqorError) -> Drafted:
    if not is_named_like_a_log(log, refusal):
        return Drafted(skipped=True)
    if is_other_json(log):
        return Drafted(notices=[f"Skipped {log.name}: it is JSON, but no agent log that Critiqor knows."])
    return Drafted(problem=str(refusal))


def _drafts(
    job: Job, log: Log, name: str, importer: Importer, scratch: Path, state: str | None
) -> Iterator[Draft]:
    file, counted = job.file, 0
    for place, transcript in enumerate(importer.read(log)):
        # Two trials can hold the very same events, so a run without an id is also known by its surroundings.
        identity = (transcript.session or "").encode("utf-8", "replace") or b"%d %b" % (place, log.head)
        descriptor, evidence_path = tempfile.mkstemp(dir=scratch)
        with os.fdopen(descriptor, "wb", buffering=2**16) as evidence:
            writer = EvidenceWriter(evidence, identity)
            if job.earlier and log.first_line > 1:
                writer.take_over(job.earlier.evidence, job.earlier.growth.checkpoint)
            writer.write(transcript.events, log.omissions)
        if not writer.marks:
            continue
        origin = file.name if file.name == STDIN else file.path
        yield Draft(
            Path(evidence_path),
            Source(path=file.name, format=name, framework=transcript.framework or importer.framework),
            key=f"import:{writer.digest.hexdigest()}",
            lineage=f"{name}:{transcript.session}" if transcript.session else f"{origin}#{place}",
            place=f"{origin}#{place}",
            has_session=bool(transcript.session),
            state=state,
            changed=log.path.stat().st_ctime,
            unreadable=log.unreadable - counted,
            marks=writer.marks,
            started=transcript.started,
            ended=writer.ended,
            checkpoint=writer.checkpoints.latest,
        )
        counted = log.unreadable


def _read(job: Job, log: Log, name: str, importer: Importer, scratch: Path, drafted: Drafted) -> None:
    extent = None
    if importer.can_read_on:
        size, others = log.path.stat().st_size, states(importer.other_files(log) or ())
        extent = size, checksum_of(log.path, size), others
        before = job.earlier and job.earlier.growth
        if before and before.others == others and checksum_of(log.path, before.size) == before.checksum:
            log.first_line = before.checkpoint.line
    for draft in _drafts(job, log, name, importer, scratch, drafted.state):
        drafted.drafts.append(draft)
        if extent and draft.checkpoint:
            drafted.growth = Growth(draft.checkpoint, *extent)
