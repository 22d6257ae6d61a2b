"""A run's diagnosis as it stands: the stored one, or the live one while the run is open."""

from functools import lru_cache

import anyio

from critiqor.diagnosis import Diagnosis
from critiqor.errors import CritiqorError
from critiqor.live.supervisor import Supervisor
from critiqor.runs.folder import RunFolder


async def current_diagnosis(supervisor: Supervisor, folder: RunFolder) -> Diagnosis:
    if folder.sealed or folder.status() == "finalized":
        return await anyio.to_thread.run_sync(_stored, folder)
    run = supervisor.view(folder)
    await run.caught_up.wait()
    if run.problem:
        raise CritiqorError(run.problem)
    return run.snapshot()


def _stored(folder: RunFolder) -> Diagnosis:
    if not folder.diagnosis_path.exists():
        with folder.exclusive():  # waits for a finalize that has sealed the run and is still at work
            return folder.diagnosis()
    status = folder.diagnosis_path.stat()
    return _remembered(folder, (status.st_ino, status.st_mtime_ns))


@lru_cache(maxsize=4)
def _remembered(folder: RunFolder, _version: tuple[int, int]) -> Diagnosis:
    return folder.diagnosis()
