"""The diagnosis that a report is about."""

import json

from critiqor.diagnosis import Diagnosis
from critiqor.runs.finalize import replay
from critiqor.runs.folder import RunFolder
from critiqor.settings import Settings


def diagnosis_so_far(folder: RunFolder, settings: Settings) -> Diagnosis:
    """The stored diagnosis, or for an open run that of the evidence as it stands. It writes nothing."""
    if folder.sealed or folder.status() == "finalized":
        return folder.diagnosis()
    # Never finished, as on the live page: checks made at a run's end would misjudge a turn in progress.
    return replay(folder, settings, finish=False).snapshot()


def diagnosis_json(diagnosis: Diagnosis) -> str:
    """In ASCII, so that a terminal obeys none of it."""
    return json.dumps(diagnosis.model_dump(mode="json"), indent=2) + "\n"
