"""Finalizing: seal the evidence once, then derive the diagnosis from it as often as asked."""

from collections.abc import Callable

from critiqor.analysis.engine import Engine
from critiqor.analysis.standing import compared
from critiqor.diagnosis import Diagnosis
from critiqor.files import replacing, write_atomically
from critiqor.runs.evidence import read_lines
from critiqor.runs.folder import RunFolder, RunInfo
from critiqor.runs.normalizer import Normalizer
from critiqor.runs.session_file import SessionReader, SessionWriter
from critiqor.runs.summary import summarize, summary_path, write_summary
from critiqor.settings import Settings

RUNS_COMPARED = 100


def finalize(
    folder: RunFolder, settings: Settings, on_sealed: Callable[[], None] = lambda: None
) -> Diagnosis:
    """Safe to repeat, to interrupt at any point, and to call from two processes at once."""
    with folder.exclusive():
        for leftover in folder.path.glob(".*.part"):
            leftover.unlink(missing_ok=True)
        info = folder.info()
        engine = replay(folder, settings) if folder.sealed else _seal(folder, info, settings)
        on_sealed()
        diagnosis = engine.finish()
        if diagnosis.readiness != "insufficient_evidence":
            diagnosis.benchmark = compared(diagnosis.benchmark, _earlier_scores(folder))
        summary_path(folder).unlink(
            missing_ok=True
        )  # a crash must not leave it describing an older diagnosis
        write_atomically(folder.diagnosis_path, diagnosis.model_dump_json(indent=2) + "\n")
        write_summary(folder, diagnosis)
        return folder.diagnosis()


def replay(folder: RunFolder, settings: Settings) -> Engine:
    """A fresh engine that has been fed the run's evidence, sealed or not. It writes nothing."""
    info = folder.info()
    engine = new_engine(info, settings)
    if folder.sealed:
        reader = SessionReader(folder.session_path)
        for event in reader:
            engine.feed(event)
        engine.note_unreadable(reader.seal.unreadable_lines)
    else:
        normalizer = Normalizer()
        for event, _ in read_lines(folder.events_path, normalizer):
            engine.feed(event)
        engine.note_unreadable(normalizer.unreadable)
    return engine


def new_engine(info: RunInfo, settings: Settings) -> Engine:
    engine = Engine(info.run_id, info.source, settings)
    engine.note_unreadable(info.unreadable_source_lines)
    return engine


def _seal(folder: RunFolder, info: RunInfo, settings: Settings) -> Engine:
    """Feeds a fresh engine each event as it is sealed, which spares a second reading."""
    engine = new_engine(info, settings)
    normalizer = Normalizer()
    with replacing(folder.session_path) as file:
        writer = SessionWriter(file, info)
        for event, line in read_lines(folder.events_path, normalizer):
            writer.write(event, line)
            engine.feed(event)
        writer.close(normalizer.unreadable)
    engine.note_unreadable(normalizer.unreadable)
    return engine


def _earlier_scores(folder: RunFolder) -> list[int]:
    numbers = range(max(1, folder.number - RUNS_COMPARED), folder.number)
    neighbours = (RunFolder(folder.path.with_name(f"run_{number:03d}")) for number in numbers)
    summaries = (summarize(neighbour) for neighbour in neighbours if neighbour.path.is_dir())
    return [
        s.trust_score
        for s in summaries
        if s.trust_score is not None and s.readiness != "insufficient_evidence"
    ]
