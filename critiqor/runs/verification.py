"""Checks that sealed evidence is unchanged, and that the diagnosis follows from it."""

from dataclasses import dataclass

from critiqor.diagnosis import DIAGNOSIS_FORMAT_VERSION
from critiqor.errors import CritiqorError
from critiqor.runs.finalize import replay
from critiqor.runs.folder import RunFolder
from critiqor.runs.session_file import SessionReader
from critiqor.settings import Settings

# Standing depends on other runs, and the list of detectors on what is installed.
_NOT_FROM_EVIDENCE = {"benchmark", "detectors", "evidence_sha256"}


@dataclass(frozen=True)
class Check:
    passed: bool
    text: str


def verify(folder: RunFolder, settings: Settings) -> list[Check]:
    if not folder.sealed:
        raise CritiqorError(f"{folder.id} has no sealed evidence. `critiqor finalize {folder.id}` seals it.")
    reader = SessionReader(folder.session_path)
    try:
        events = sum(1 for _ in reader)
    except CritiqorError as error:
        return [Check(False, str(error))]
    if not reader.intact:
        return [Check(False, f"{folder.session_path} was changed after it was sealed. Restore it.")]
    if (sealed_for := reader.run_id) != folder.id:
        return [Check(False, f"{folder.session_path} holds the evidence of {sealed_for}. Restore it.")]
    unchanged = Check(True, f"The sealed evidence is unchanged ({events:,} events).")
    try:
        stored = folder.diagnosis()
    except CritiqorError as error:
        return [unchanged, Check(False, str(error))]
    if stored.evidence_sha256 != reader.seal.sha256:
        return [Check(False, f"{folder.session_path} is not the evidence that was diagnosed. Restore it.")]
    if stored.schema_version < DIAGNOSIS_FORMAT_VERSION:
        text = (
            "An earlier release made the diagnosis, so this one cannot derive it again. "
            f"`critiqor finalize {folder.id}` rebuilds it."
        )
        return [unchanged, Check(False, text)]
    before = stored.model_dump(mode="json", exclude=_NOT_FROM_EVIDENCE)
    now = replay(folder, settings).snapshot().model_dump(mode="json", exclude=_NOT_FROM_EVIDENCE)
    if differing := [name for name in now if now[name] != before[name]]:
        text = (
            f"The diagnosis does not follow from the evidence: {', '.join(differing)} differ. It was edited, "
            f"or detectors, prices or settings have changed. `critiqor finalize {folder.id}` rebuilds it."
        )
        return [unchanged, Check(False, text)]
    return [unchanged, Check(True, "The diagnosis follows from it.")]
