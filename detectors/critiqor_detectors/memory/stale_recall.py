from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    MemoryEvent,
    Run,
    Step,
    Trail,
    Withdrawal,
    counted,
    excerpt,
)
from critiqor_detectors.signs.memory import MemoryUse, MemoryUses
from critiqor_detectors.signs.words import coverage, terms

RECENT_SECONDS = 600


@dataclass(eq=False)
class _Entry:
    use: MemoryUse
    lines: list[frozenset[str]]
    searches: Trail = field(default_factory=Trail)
    misses: int = 0


@dataclass
class StaleRecall(Detector):
    """A search finds nothing although the fact is in a memory file.

    Why it matters: the index has fallen behind the files, and with no error to see, everything stored since
    is out of reach.

    Example: the agent writes "The locker code is 4417" to memory, and a search for "locker code" has no hits.
    It is low when the agent then opens the file and finds the fact itself, before it answers.

    Not this: no hits for something that was never stored, or a miss that a second search makes good.

    Fix: rebuild the index.
    """

    scope = "run"

    overlap: float = 0.66
    """The share of the query's words that one stored line must hold."""

    _uses: MemoryUses = field(default_factory=MemoryUses, init=False)
    _entries: deque[_Entry] = field(default_factory=lambda: deque(maxlen=50), init=False)
    _misses: deque[MemoryUse] = field(default_factory=lambda: deque(maxlen=10), init=False)
    """The latest searches with no hits that no known file explains, since anything was found or written."""

    def observe(self, event: MemoryEvent | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        use = self._uses.read(event)
        if use is None or use.facts.status in ("unavailable", "error"):
            return
        if use.facts.action != "search":
            if use.facts.status == "ok":
                self._store(use)
                yield from self._read_after_all(self._entries[-1], run)
            return
        found_nothing = use.facts.hits == 0 or use.facts.status == "not_found"
        for entry in self._holding(use):
            if found_nothing:
                entry.searches.add(use.events[-1])
                entry.misses += 1
                yield _finding(entry, use, run)
                return
            if entry.misses:
                entry.searches, entry.misses = Trail(), 0
                yield Withdrawal(entry.use.events[-1].id)
        if not found_nothing:
            self._misses.clear()
        elif len(terms(use.facts.query or "")) >= 2:
            self._misses.append(use)

    def _read_after_all(self, entry: _Entry, run: Run) -> Iterator[Finding]:
        """The agent opened the file itself, and there stood what its searches had missed."""
        is_read, asked_at = entry.use.facts.action == "get", run.request.seq if run.request else 0
        read = entry.use.events[-1]
        recent = (s for s in self._misses if s.events[-1].seq > asked_at or _just_before(s.events[-1], read))
        missed = [search for search in recent if is_read and entry in self._holding(search)]
        if missed:
            entry.searches.add(*(search.events[-1] for search in missed))
            entry.misses = len(missed)
            in_time = missed[0].events[-1].seq > asked_at
            yield replace(_finding(entry, missed[-1], run), severity="low" if in_time else "medium")
        if missed or not is_read:
            self._misses.clear()

    def _store(self, use: MemoryUse) -> None:
        if use.facts.replaces:
            for entry in self._entries:
                if entry.use.file == use.file:
                    entry.lines = []
        self._entries.append(
            _Entry(use, [terms(line) for line in use.facts.text[:20_000].splitlines()[-200:]])
        )

    def _holding(self, search: MemoryUse) -> Iterator[_Entry]:
        wanted = terms(search.facts.query or "")
        for entry in self._entries:
            same_memory = entry.use.events[-1].agent == search.events[-1].agent
            if same_memory and any(coverage(wanted, line) >= self.overlap for line in entry.lines):
                yield entry


def _just_before(search: Event, read: Event) -> bool:
    """Too soon for someone else to have written the fact in between."""
    return bool(search.time and read.time and read.time - search.time < RECENT_SECONDS)


def _finding(entry: _Entry, search: MemoryUse, run: Run) -> Finding:
    stored, file, query = entry.use.events[-1], excerpt(entry.use.file), excerpt(search.facts.query or "", 60)
    return Finding(
        key=stored.id,
        mode="memory_degradation",
        severity="medium",
        certainty=0.7 if entry.misses == 1 else 0.9,
        summary=(
            f'{counted(entry.misses, "memory search", "memory searches")} found nothing for "{query}", '
            f"although {file} holds it."
        ),
        evidence=[stored, *entry.searches],
        chain=[
            Cause(entry.searches[0], f"The search had no hits and no error, though the fact was in {file}.")
        ],
        fix=run.profile.fix(
            "stale_recall", (f"Rebuild the memory index, and index {file} whenever it is written."), file=file
        ),
    )
