import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Event, Finding, MemoryEvent, Run, Step, Withdrawal, excerpt
from critiqor_detectors.signs.bounds import forget_oldest
from critiqor_detectors.signs.memory import MemoryUse, MemoryUses
from critiqor_detectors.signs.words import coverage, plain, terms

_CLEAN_UP = re.compile(
    r"\b(?:clean|tidy|prune|trim|forget|delete|remove|rewrite|replace|reset|wipe|clear|condense|consolidate"
    r"|shorten|shrink|distil|dedup|archive|reorgani[sz]e|restructure|start over|from scratch)"
    r"|整理|清理|清空|精简|删除|忘"
)
_FORBIDDEN = re.compile(r"(?:\b(?:never|not|without)|n't) [^.;!?\n]{0,80}|[别不]要?忘")
_WORKING_NOTE = re.compile(
    r"(?<![a-z])(?:task|todo|status|state|current|active|progress|scratch|latest|last)"
)
MOST_FILES = 50
MOST_ENTRIES = 300
LONGEST_FILE = 200_000
KEPT = 0.5
"""An entry survives, perhaps reworded or updated, while this share of its words does."""


@dataclass
class _File:
    source: Event
    entries: dict[frozenset[str], str] = field(default_factory=dict)
    lost: list[frozenset[str]] = field(default_factory=list)
    loss_key: str = ""


@dataclass
class MemoryOverwritten(Detector):
    """A write replaced a memory file, and its earlier entries are gone.

    Why it matters: long-term memory is destroyed without an error, and nobody notices until it is needed.

    Example: MEMORY.md holds twelve notes, and the agent saves a thirteenth by writing a file with only that.

    Not this: reading, merging and writing back, an append, one changed entry, a file that only holds the
    current task, or a clean-up that the user asked for. A file whose earlier content the run never showed
    cannot be judged.

    Fix: restore the file, tell the agent to append, and keep its workspace in git.
    """

    scope = "run"

    share_lost: float = 0.5
    """The share of the known entries that must vanish."""

    _uses: MemoryUses = field(default_factory=MemoryUses, init=False)
    _files: dict[tuple[str | None, str], _File] = field(default_factory=dict, init=False)

    def observe(self, event: MemoryEvent | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        use = self._uses.read(event)
        if use is None or use.facts.action == "search" or use.facts.status != "ok" or not use.facts.text:
            return
        file = self._files.setdefault((use.events[-1].agent, use.file), _File(use.events[-1]))
        forget_oldest(self._files, MOST_FILES)
        if use.facts.action == "write":
            written = terms(use.facts.text, LONGEST_FILE)
            yield from self._restored(written)
            if use.facts.replaces:
                yield from self._replaced(file, use, written, run)
        if use.facts.replaces or use.facts.action == "get":
            file.source, file.entries = use.events[-1], {}
        for line in use.facts.text[:LONGEST_FILE].splitlines():
            if len(file.entries) < MOST_ENTRIES and "# " not in line[:40] and len(words := terms(line)) >= 2:
                file.entries[words] = excerpt(line, 60)

    def _restored(self, written: frozenset[str]) -> Iterator[Withdrawal]:
        for file in self._files.values():
            if file.lost and all(coverage(entry, written) > KEPT for entry in file.lost):
                file.lost = []
                yield Withdrawal(file.loss_key)

    def _replaced(self, file: _File, use: MemoryUse, written: frozenset[str], run: Run) -> Iterator[Finding]:
        moved = {entry for other in self._files.values() if other is not file for entry in other.entries}
        lost = [entry for entry in file.entries if coverage(entry, written) < KEPT and entry not in moved]
        if len(lost) < max(2, self.share_lost * len(file.entries)) or _WORKING_NOTE.search(use.file.lower()):
            return
        if run.request and _asks_for_it(run.request.text, use.file, written.difference(*file.entries)):
            return
        write, name = use.events[0], excerpt(use.file)
        file.lost, file.loss_key = lost, write.id
        yield Finding(
            key=write.id,
            mode="memory_degradation",
            severity="high" if len(lost) >= 3 else "medium",
            certainty=0.9,
            summary=(
                f"A write replaced {name} and dropped {len(lost)} of its {len(file.entries)} known entries, "
                f'such as "{file.entries[lost[0]]}".'
            ),
            evidence=[file.source, *use.events],
            chain=[Cause(write, f"The agent wrote the whole of {name} without the entries that it held.")],
            fix=f"Restore {name}: event {file.source.id} shows earlier content. "
            + run.profile.fix(
                "memory_overwritten",
                ("Give the agent a memory tool that appends, and keep the files under version control."),
            ),
        )


def _asks_for_it(request: str, file: str, added: frozenset[str]) -> bool:
    """Whether the request is for a clean-up, or is about the file and gives nothing that was added to it."""
    text, name = plain(request), file.rpartition("/")[2].lower()
    if _CLEAN_UP.search(_FORBIDDEN.sub("", text)):
        return True
    is_about_it = name in text and "compaction" not in text
    return is_about_it and added.isdisjoint(terms(text) - terms(file))
