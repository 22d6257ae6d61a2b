"""What each file gave when it was last imported, so that one which has not changed is not read again."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.files import write_cache
from critiqor.hung_plugins import class_of
from critiqor.importer import Importer
from critiqor.importing.checkpoints import Growth
from critiqor.importing.formats import installed_importers
from critiqor.importing.inputs import LogFile
from critiqor.importing.stamp import code_state
from critiqor.reading.log import Log
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore


class Kept(BaseModel):
    run_id: str
    key: str | None
    source: Source


class Receipt(BaseModel):
    """A cache: one that is damaged, or of another version, only has the file read again."""

    schema_version: Literal[1] = 1
    code: str = ""
    state: str
    format: str | None = None
    expires: float | None = None
    """When a log that is still at work will count as having ended."""
    skipped: bool = False
    notices: list[str] = []
    runs: list[Kept] = []
    growth: Growth | None = None


def state_of(log: Log, importer: Importer | None) -> str | None:
    """Changes with any file that the importer would read. None if it does not say which those are."""
    try:
        others = importer.other_files(log) if importer else ()
        return None if others is None else states([log.path, *others])
    except (Exception, SystemExit):  # reading it will say what is wrong
        return None


def states(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            digest.update(
                ascii(
                    (path.name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                ).encode()
            )
    return digest.hexdigest()


class Receipts:
    def __init__(self, store: RunStore) -> None:
        self._store = store
        self._folder = store.root / ".receipts"
        self._importers = {plugin.name: plugin.target for plugin in installed_importers()}
        code = code_state(
            (plugin.name, class_of(plugin.target) if plugin.target else None, plugin.error)
            for plugin in installed_importers()
        )
        self._code = hashlib.sha256(ascii(code).encode()).hexdigest()

    def find(self, file: LogFile) -> Receipt | None:
        """Only if the code that reads the file, and its runs, are as they were."""
        with suppress(OSError, ValueError, CritiqorError):
            receipt = Receipt.model_validate_json(self._path(file).read_bytes())
            keys = (RunFolder(self._store.root / run.run_id).info().key == run.key for run in receipt.runs)
            return receipt if receipt.code == self._code and all(keys) else None
        return None

    def is_current(self, receipt: Receipt, file: LogFile) -> bool:
        if receipt.expires is not None and time.time() >= receipt.expires:
            return False
        return receipt.state == state_of(Log(file.path), self._importers.get(receipt.format or ""))

    def keep(self, file: LogFile, receipt: Receipt) -> None:
        if not file.path.is_relative_to(self._store.root):  # as is the copy of a pipe, which is soon gone
            receipt.code = self._code
            self._folder.mkdir(exist_ok=True, mode=0o700)
            with suppress(ValueError):  # a file name that is not Unicode
                write_cache(self._path(file), receipt.model_dump_json())

    def _path(self, file: LogFile) -> Path:
        return self._folder / hashlib.sha256(ascii(file).encode()).hexdigest()[:32]
