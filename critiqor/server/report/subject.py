"""The diagnosis that a report is about."""

import json

from critiqor.diagnosis import Diagnosis
from critiqor.runs.evidence import read_lines
from critiqor.runs.finalize import new_engine
from critiqor.runs.folder import RunFolder
from critiqor.runs.normalizer import Normalizer
from critiqor.settings import Settings


def diagnosis_so_far(folder: RunFolder, settings: Settings) -> Diagnosis:
    """The stored diagnosis, or for an open run that of the evidence as it stands. It writes nothing."""
    if folder.sealed or folder.status() == "finalized":
        return folder.diagnosis()
    # Never finished, as on the live page: checks made at a run's end would misjudge a turn in progress.
    engine, normalizer = new_engine(folder.info(), settings), Normalizer()
    for event, _ in read_lines(folder.events_path, normalizer):
        engine.feed(event)
    engine.note_unreadable(normalizer.unreadable)
    return engine.snapshot()


def diagnosis_json(diagnosis: Diagnosis) -> str:
    """In ASCII, so that a terminal obeys none of it."""
    return json.dumps(diagnosis.model_dump(mode="json"), indent=2) + "\n"
