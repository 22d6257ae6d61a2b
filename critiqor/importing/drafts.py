"""A file's runs as finished evidence, ready to be moved into the runs folder. Workers make these."""

import hashlib
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.importer import Importer, Transcript
from critiqor.importing.bystanders import is_named_like_a_log, is_other_json
from critiqor.importing.ending import with_ending
from critiqor.importing.formats import is_companion, recognize
from critiqor.importing.inputs import STDIN, LogFile
from critiqor.importing.receipts import Kept, state_of
from critiqor.masking import protect
from critiqor.plugins import describe_failure
from critiqor.reading.log import Log
from critiqor.reading.records import MALFORMED
from critiqor.runs.ledger import NO_MARK, mark_of
from critiqor.runs.normalizer import event_line

MARKS_REMEMBERED = 100_000


@dataclass(frozen=True)
class Draft:
    evidence: Path
    source: Source
    key: str
    """Equal for the same evidence, under any file name."""
    lineage: str
    """Equal for the same session, however much of it had been written."""
    has_session: bool
    unreadable: int
    marks: Sequence[int]
    """For each line of the evidence, what the ledger knows it by."""
    started: float | None
    """When the session was made, if it may share its history with another."""
    ended: float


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
    kept: dict[Path, Kept] = field(default_factory=dict)
    """The run that each draft's evidence has gone into so far."""


def draft_runs(file: LogFile, scratch: Path) -> Drafted:
    """Safe to run twice at once, as a cluster does when it loses a worker."""
    if not scratch.is_dir():
        raise CritiqorError(
            f"A worker cannot see {scratch.parent}. Workers need the logs and the runs folder at the same "
            "paths as here: put both on a shared file system."
        )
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
        for draft in _drafts(file, log, name, importer, scratch):
            drafted.drafts.append(draft)
        if not (drafted.drafts or file.in_folder):
            drafted.problem = f"{log.name} is in the format {name}, but holds no agent activity."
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


def _drafts(file: LogFile, log: Log, name: str, importer: Importer, scratch: Path) -> Iterator[Draft]:
    counted = 0
    for place, transcript in enumerate(importer.read(log)):
        evidence, digest, marks, ended = _write(transcript, place, log, scratch)
        if not evidence.stat().st_size:
            continue
        origin = file.name if file.name == STDIN else file.path
        yield Draft(
            evidence,
            Source(path=file.name, format=name, framework=transcript.framework or importer.framework),
            key=f"import:{digest}",
            lineage=f"{name}:{transcript.session}" if transcript.session else f"{origin}#{place}",
            has_session=bool(transcript.session),
            unreadable=log.unreadable - counted,
            marks=marks,
            started=transcript.started,
            ended=ended,
        )
        counted = log.unreadable


def _write(
    transcript: Transcript, place: int, log: Log, scratch: Path
) -> tuple[Path, str, Sequence[int], float]:
    # Two trials can hold the very same events, so a run without an id is also known by its surroundings.
    identity = (
        transcript.session.encode("utf-8", "replace") if transcript.session else b"%d %b" % (place, log.head)
    )
    digest = hashlib.sha256(identity)
    marks, recent, ended = array("q"), {NO_MARK}, 0.0
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as file:
        for event in with_ending(transcript.events):
            try:
                line = event_line(protect(event))
            except MALFORMED as error:
                log.omissions.reject(f"at {event.source_ref}", error)
                continue
            if (mark := mark_of(event)) and mark in recent:
                continue
            recent = recent if len(recent) < MARKS_REMEMBERED else set()
            recent.add(mark)
            marks.append(mark)
            ended = max(ended, event.time or 0)
            digest.update(line)
            file.write(line)
    return Path(file.name), digest.hexdigest(), marks, ended
