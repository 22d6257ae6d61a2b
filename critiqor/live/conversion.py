"""An importer at work on a log that is still being written."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from critiqor.errors import CritiqorError
from critiqor.hung_plugins import PluginHung, unless_it_hangs
from critiqor.importer import Importer, Transcript
from critiqor.live.growing_log import GrowingLog
from critiqor.patience import Left, leave_behind
from critiqor.plugins import describe_failure


class Conversion:
    """Importers pull their records, so this one waits for them in a thread, where `consume` runs too."""

    def __init__(
        self, path: Path, importer: Importer, consume: Callable[[Iterable[Transcript]], None]
    ) -> None:
        self.log = GrowingLog(path, self._arriving())
        self.is_over = False
        self._importer = importer
        self._consume = consume
        self._chunks = SimpleQueue[bytes | None]()
        self._answers = SimpleQueue[CritiqorError | None]()
        self._thread = threading.Thread(target=self._convert, daemon=True)

    def give(self, chunk: bytes | None) -> None:
        """Blocks until the importer wants more. None ends the log, and has it give what it held back."""
        if self.is_over:
            return
        try:
            unless_it_hangs(self._importer, partial(self._hand_over, chunk))
        except PluginHung:
            self.is_over = True
            leave_behind(self._thread)
            raise

    def _hand_over(self, chunk: bytes | None) -> None:
        if not self._thread.ident:
            self._thread.start()
        self._chunks.put(chunk)
        if failure := self._answers.get():
            raise failure

    def _arriving(self) -> Iterator[bytes]:
        while (chunk := self._chunks.get()) is not None:
            yield chunk
            self._answers.put(None)
        yield b"\n"  # the last line may lack its own

    def _convert(self) -> None:
        failure = None
        try:
            with suppress(Left), blaming_the_importer(self.log.path):
                self._consume(self._importer.read(self.log))
        except CritiqorError as error:
            failure = error
        self.is_over = True
        self._answers.put(failure)


@contextmanager
def blaming_the_importer(path: Path) -> Iterator[None]:
    try:
        yield
    except CritiqorError:
        raise
    except (Exception, SystemExit) as error:
        raise CritiqorError(f"The importer failed on {path}: {describe_failure(error)}.") from error
