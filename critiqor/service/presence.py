"""`service.json`: what the running service tells the other commands. Deleting it stops the service."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from critiqor import places
from critiqor.diagnosis import Part
from critiqor.errors import CritiqorError
from critiqor.files import write_atomically
from critiqor.runs.folder import read_stored
from critiqor.server.address import Dashboard
from critiqor.settings import Budget, Guard

SERVICE_FORMAT_VERSION = 1


class Following(Part):
    place: str
    """Where the service looks for this agent's work."""
    problems: list[str]


class Presence(Part):
    schema_version: int = SERVICE_FORMAT_VERSION
    version: str
    dashboard: Dashboard
    runs_dir: Path
    settings_file: Path
    guard: Guard
    budgets: list[Budget]
    agents: dict[str, Following]

    def save(self) -> None:
        write_atomically(presence_path(), self.model_dump_json(indent=2) + "\n", durable=False)


def presence_path() -> Path:
    return places.user_folder() / "service.json"


def running_service() -> Presence | None:
    """None while it starts, too. A killed one leaves its file, but not its lock."""
    if not presence_path().exists() or has_ended(within=0):
        return None
    return read_stored(presence_path(), Presence, SERVICE_FORMAT_VERSION, "`critiqor setup` restarts it.")


def has_ended(within: float) -> bool:
    try:
        with _lock().acquire(timeout=within):
            return True
    except Timeout:
        return False


@contextmanager
def sole_service() -> Iterator[None]:
    places.user_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        held = _lock().acquire(timeout=2)
    except Timeout:
        raise CritiqorError("The service is running already. `critiqor status` shows it.") from None
    with held:
        presence_path().unlink(missing_ok=True)
        try:
            yield
        finally:
            presence_path().unlink(missing_ok=True)


def _lock() -> FileLock:
    return FileLock(places.user_folder() / "service.lock", mode=0o600)
