"""Finalizing: seal the evidence once, then derive the diagnosis from it as often as asked."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from critiqor.analysis.engine import Engine
from critiqor.analysis.standing import compared
from critiqor.diagnosis import Diagnosis
from critiqor.errors import CritiqorError, NewerFormat
from critiqor.events import Event, StateTransition
from critiqor.files import replacing, write_atomically
from critiqor.runs.billing import Billing
from critiqor.runs.evidence import read_batches, read_lines
from critiqor.runs.folder import RunFolder, RunInfo
from critiqor.runs.normalizer import Normalizer
from critiqor.runs.session_file import Seal, SessionReader, SessionWriter
from critiqor.runs.summary import summarize, summary_path, write_summary
from critiqor.runs.used_settings import UsedSettings
from critiqor.runs.watchdog import Watchdog, outlasting_detectors
from critiqor.settings import Settings

RUNS_COMPARED = 100
EVENTS_BETWEEN_WEIGHINGS = 64

Tap = Callable[[Iterable[Event]], Iterator[Event]]
"""Sees the events on their way to the engine."""


def finalize(
    folder: RunFolder, settings: Settings, on_sealed: Callable[[], None] = lambda: None
) -> Diagnosis:
    """Safe to repeat, to interrupt at any point, and to call from two processes at once."""
    with folder.exclusive():
        store_diagnosis(folder, derive_diagnosis(folder, settings, on_sealed))
        return folder.diagnosis()


def derive_diagnosis(
    folder: RunFolder, settings: Settings, on_sealed: Callable[[], None] = lambda: None
) -> Diagnosis:
    """The half of finalizing that depends on no other run. The caller holds `folder.exclusive()`."""
    used = UsedSettings.starting_from(settings, folder)
    diagnosis = derive_under(folder, used.settings(), on_sealed)
    used.write(folder)
    return diagnosis


@outlasting_detectors
def derive_under(
    folder: RunFolder, settings: Settings, on_sealed: Callable[[], None] = lambda: None
) -> Diagnosis:
    """Under exactly these settings, without the run's own marks."""
    for leftover in folder.path.glob(".*.part"):
        leftover.unlink(missing_ok=True)
    info = folder.info()
    _refuse_to_replace_newer(folder)
    engine = new_engine(info, settings)
    billing = Billing(info, settings.prices)
    if folder.sealed:
        seal = _feed_sealed(engine, folder, billing.following)
    else:
        seal = _seal_and_feed(engine, folder, info, billing.following)
    billing.keep(folder, folder.session_path.stat().st_size)
    on_sealed()
    with Watchdog(engine).watching():
        diagnosis = engine.finish()
    diagnosis.evidence_sha256 = seal.sha256
    return diagnosis


@outlasting_detectors
def replay(folder: RunFolder, settings: Settings, *, finish: bool = True) -> Engine:
    """A fresh engine that has been fed the run's evidence, sealed or not. It writes nothing."""
    engine = new_engine(folder.info(), UsedSettings.starting_from(settings, folder).settings())
    if folder.sealed:
        _feed_sealed(engine, folder)
    else:
        normalizer = Normalizer()
        _feed(engine, read_lines(folder.events_path, normalizer))
        engine.note_unreadable(normalizer.unreadable)
    if finish:
        with Watchdog(engine).watching():
            engine.finish()
    return engine


def new_engine(info: RunInfo, settings: Settings) -> Engine:
    engine = Engine(info.run_id, info.source, settings)
    engine.note_unreadable(info.unreadable_source_lines)
    return engine


def _refuse_to_replace_newer(folder: RunFolder) -> None:
    try:
        folder.diagnosis()
    except NewerFormat:
        raise
    except CritiqorError:
        return  # missing or damaged, and about to be rebuilt


def _feed(engine: Engine, events: Iterable[Event]) -> None:
    watchdog = Watchdog(engine)
    with watchdog.watching():
        for event in events:
            engine.feed(event)
            if not event.seq % EVENTS_BETWEEN_WEIGHINGS:
                watchdog.weigh()


def _feed_sealed(engine: Engine, folder: RunFolder, tap: Tap = iter) -> Seal:
    reader = SessionReader(folder.session_path)
    _feed(engine, tap(reader))
    if not reader.intact:
        raise CritiqorError(
            f"{folder.session_path} was changed after it was sealed. Restore it, or diagnose it as a new run "
            "with `critiqor diagnose`."
        )
    engine.note_unreadable(reader.seal.unreadable_lines)
    return reader.seal


def _seal_and_feed(engine: Engine, folder: RunFolder, info: RunInfo, tap: Tap) -> Seal:
    """Feeds the engine each event as it is sealed, which spares a second reading."""
    if folder.gap_path.exists() or (folder.unclosed_path.exists() and folder.status() == "open"):
        reason = "the recording was cut off, by a kill or a full disk"
        folder.append([StateTransition(state="capture_gap", details={"reason": reason})])
        for mark in (folder.gap_path, folder.unclosed_path):
            mark.unlink(missing_ok=True)
    normalizer = Normalizer()
    with replacing(folder.session_path) as file:
        writer = SessionWriter(file, info)

        def sealed_events() -> Iterator[Event]:
            for batch in read_batches(folder.events_path, normalizer):
                writer.write(batch)
                yield from [event for event, _ in batch]

        _feed(engine, tap(sealed_events()))
        seal = writer.close(normalizer.unreadable)
    engine.note_unreadable(normalizer.unreadable)
    return seal


def store_diagnosis(
    folder: RunFolder, diagnosis: Diagnosis, score_of: Callable[[int], int | None] | None = None
) -> None:
    """Ranks the run among earlier ones and writes its diagnosis. The caller holds `folder.exclusive()`."""
    if diagnosis.readiness != "insufficient_evidence":
        earlier = range(max(1, folder.number - RUNS_COMPARED), folder.number)
        scores = map(score_of or partial(stored_score, folder.path.parent), earlier)
        diagnosis.benchmark = compared(diagnosis.benchmark, [score for score in scores if score is not None])
    summary_path(folder).unlink(missing_ok=True)  # a crash must not leave it describing an older diagnosis
    write_atomically(folder.diagnosis_path, diagnosis.model_dump_json(indent=2) + "\n")
    write_summary(folder, diagnosis)


def stored_score(runs_folder: Path, number: int) -> int | None:
    """None if there is no such run, or none to be compared with."""
    folder = RunFolder(runs_folder / f"run_{number:03d}")
    summary = summarize(folder) if folder.path.is_dir() else None
    return summary.trust_score if summary and summary.readiness != "insufficient_evidence" else None
