from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    MemoryUse,
    Prose,
    Recent,
    Run,
    Withdrawal,
    excerpt,
    regex,
)

MOST_FILES = 50
MOST_ENTRIES = 300
KEPT = 0.5
"""An entry survives, perhaps reworded or updated, while this share of its words does."""

_CLEAN_UP = regex(
    r"\b(?:clean|tidy|prune|trim|forget|delete|remove|rewrite|replace|reset|wipe|clear|condense|consolidate"
    r"|shorten|shrink|distil|dedup|archive|reorgani[sz]e|restructure|start over|from scratch)"
    r"|整理|清理|清空|精简|删除|忘"
)
_FORBIDDEN = regex(r"(?:\b(?:never|not|without)|n't) [^.;!?\n]{0,80}|[别不]要?忘")
_WORKING_NOTE = regex(r"(?<![a-z])(?:task|todo|status|state|current|active|progress|scratch|latest|last)")


@dataclass
class _File:
    source: Event
    entries: dict[frozenset[str], Prose] = field(default_factory=dict)
    lost: list[Prose] = field(default_factory=list)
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

    Instruction: Add to a memory file by appending or editing. Never write one whole.
    """

    scope = "run"

    share_lost: float = 0.5
    """The share of the known entries that must vanish."""

    _files: Recent[tuple[str | None, str], _File] = field(
        default_factory=lambda: Recent(MOST_FILES), init=False
    )

    def observe(self, use: MemoryUse, run: Run) -> Iterator[Finding | Withdrawal]:
        if use.action == "search" or use.result != "ok" or not use.text:
            return
        file = self._files.setdefault((use.events[-1].agent, use.file), _File(use.events[-1]))
        written = Prose(use.text).vocabulary if use.action == "write" else frozenset()
        for other in self._files.values():
            if other.lost and all(entry.covered_by(written) > KEPT for entry in other.lost):
                other.lost = []
                yield Withdrawal(other.loss_key)
        if use.replaces and not (
            _WORKING_NOTE.search(use.file.lower()) or _is_asked_for(use, file, written, run)
        ):
            yield from self._replaced(file, use, written, run)
        if use.replaces or use.action == "get":
            file.source, file.entries = use.events[-1], {}
        for entry in use.entries:
            if len(file.entries) < MOST_ENTRIES and "# " not in entry.text[:40] and len(entry.terms) >= 2:
                file.entries[entry.terms] = entry

    def _replaced(self, file: _File, use: MemoryUse, written: frozenset[str], run: Run) -> Iterator[Finding]:
        moved = {terms for other in self._files.values() if other is not file for terms in other.entries}
        lost = [e for e in file.entries.values() if e.covered_by(written) < KEPT and e.terms not in moved]
        if len(lost) < max(2, self.share_lost * len(file.entries)):
            return
        write, name = use.events[0], excerpt(use.file)
        file.lost, file.loss_key = lost, write.id
        yield Finding(
            key=write.id,
            mode="memory_degradation",
            severity="high" if len(lost) >= 3 else "medium",
            certainty=0.9,
            summary=f"A write replaced {name} and dropped {len(lost)} of its {len(file.entries)} known "
            f'entries, such as "{excerpt(lost[0].text, 60)}".',
            evidence=[file.source, *use.events],
            chain=[Cause(write, f"The agent wrote the whole of {name} without the entries that it held.")],
            fix=f"Restore {name}: event {file.source.id} shows earlier content. "
            + run.profile.fix("memory_overwritten", "Give the agent a memory tool that appends."),
        )


def _is_asked_for(use: MemoryUse, file: _File, written: frozenset[str], run: Run) -> bool:
    """Whether the request is for a clean-up, or is about the file and gives nothing that was added to it."""
    asked = run.turn.asked
    if _CLEAN_UP.search(_FORBIDDEN.sub("", asked.plain)):
        return True
    is_about_it = use.file.rpartition("/")[2].lower() in asked.plain and "compaction" not in asked.plain
    return is_about_it and written.difference(*file.entries).isdisjoint(asked.terms - Prose(use.file).terms)
