from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    MemoryUse,
    Prose,
    Run,
    Series,
    Severity,
    Withdrawal,
    counted,
    excerpt,
)

RECENT_SECONDS = 600


@dataclass(eq=False)
class _Stored:
    use: MemoryUse
    entries: list[Prose]
    misses: Series[Event] = field(default_factory=Series)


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

    _stored: deque[_Stored] = field(default_factory=lambda: deque(maxlen=50), init=False)
    _misses: deque[MemoryUse] = field(default_factory=lambda: deque(maxlen=10), init=False)
    """The latest searches with no hits that no known file explains, since anything was found or written."""

    def observe(self, use: MemoryUse, run: Run) -> Iterator[Finding | Withdrawal]:
        if use.action != "search" and use.result == "ok":
            yield from self._store(use, run)
        elif use.action == "search" and use.result == "nothing":
            if stored := next((stored for stored in self._stored if self._holds(stored, use)), None):
                stored.misses.add(use.events[-1])
                yield _finding(stored, use, "medium", run)
            elif len(Prose(use.query).terms) >= 2:
                self._misses.append(use)
        elif use.action == "search" and use.result == "ok":
            self._misses.clear()
            for stored in self._stored:
                if stored.misses and self._holds(stored, use):
                    stored.misses.clear()
                    yield Withdrawal(stored.use.events[-1].id)

    def _store(self, use: MemoryUse, run: Run) -> Iterator[Finding]:
        for older in self._stored if use.replaces else ():
            older.entries = [] if older.use.file == use.file else older.entries
        stored, asked_at = _Stored(use, use.entries[-200:]), run.request.seq if run.request else 0
        self._stored.append(stored)
        # The agent opened the file itself, and there stood what its searches had missed.
        recent = (s for s in self._misses if s.events[-1].seq > asked_at or _just_before(s, use))
        missed = [search for search in recent if use.action == "get" and self._holds(stored, search)]
        if missed:
            stored.misses = Series(*(search.events[-1] for search in missed))
            yield _finding(stored, missed[-1], "low" if stored.misses.first.seq > asked_at else "medium", run)
        if missed or use.action == "write":
            self._misses.clear()

    def _holds(self, stored: _Stored, search: MemoryUse) -> bool:
        wanted, is_own = Prose(search.query), stored.use.events[-1].agent == search.events[-1].agent
        return is_own and any(wanted.covered_by(entry.terms) >= self.overlap for entry in stored.entries)


def _just_before(search: MemoryUse, read: MemoryUse) -> bool:
    """Too soon for someone else to have written the fact in between."""
    start, end = search.events[-1].time, read.events[-1].time
    return bool(start and end and end - start < RECENT_SECONDS)


def _finding(stored: _Stored, search: MemoryUse, severity: Severity, run: Run) -> Finding:
    file, misses = excerpt(stored.use.file), stored.misses
    searches = counted(misses.count, "memory search", "memory searches")
    return Finding(
        key=stored.use.events[-1].id,
        mode="memory_degradation",
        severity=severity,
        certainty=0.7 if misses.count == 1 else 0.9,
        summary=f'{searches} found nothing for "{excerpt(search.query, 60)}", although {file} holds it.',
        evidence=[stored.use.events[-1], *misses.events],
        chain=[Cause(misses.first, f"The search had no hits and no error, though the fact was in {file}.")],
        fix=run.profile.fix("stale_recall", f"Rebuild the index, and index {file} at each write.", file=file),
    )
