"""Where Codex keeps its rollouts, and how their first lines tie them together."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.importer import Log
from critiqor_adapters.values import count, keyword, label, mapping, seconds


@dataclass(frozen=True)
class Header:
    id: str = ""
    root: str = ""
    """The thread that the user started."""
    parent: str | None = None
    cwd: str = ""
    started: float | None = None
    has_items: bool = False
    """Whether prompts, replies and the commands of scripts are written as items of their own."""
    may_open_with_copy: bool = False
    first_own_ordinal: int | None = None


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


def rollouts() -> list[Path]:
    folders = [*home().glob("sessions/*/*/*/"), home() / "archived_sessions"]
    return [path for folder in folders for path in _rollouts_in(folder)]


def header_of(log: Log) -> Header:
    with suppress(CritiqorError):  # it is reported when its own turn comes
        for record in islice(Log(log.path).records(), 3):
            if keyword(record.value.get("type")) == "session_meta":
                return _header(record.value)
    return Header()


def sub_agents(rollout: Path, thread: str) -> list[Path]:
    """Theirs too. Each is filed under a day on which its parent was at work."""
    found: dict[Path, str] = {}
    families = [_families(folder, folder.stat().st_mtime_ns) for folder in _days_of(rollout)]
    parents = [thread]
    for parent in parents:
        children = {path: child for family in families for path, child in family.get(parent, ())}
        parents += [child for path, child in children.items() if path not in found]
        found |= children
    return sorted(found.keys() - {rollout})


def is_read_with_another(log: Log) -> bool:
    path = log.path
    if path.suffix == ".zst" and path.with_suffix("").is_file():
        return True
    if not (path.name.startswith("rollout-") and (parent := header_of(log).parent)):
        return False
    folders = path.parents[3].glob("*/*/*/") if _day(path) else [path.parent]
    candidates = (other for folder in folders for other in _rollouts_in(folder) if parent in other.name)
    return any(path in sub_agents(other, parent) for other in candidates)


def _header(line: dict[str, Any]) -> Header:
    meta = mapping(line.get("payload"))
    spawn = mapping(mapping(mapping(meta.get("source")).get("subagent")).get("thread_spawn"))
    parent = label(meta.get("parent_thread_id") or spawn.get("parent_thread_id")) or None
    thread = label(meta.get("id"))
    return Header(
        id=thread,
        root=label(meta.get("session_id") or parent) if parent else thread,
        parent=parent,
        cwd=str(meta.get("cwd") or ""),
        started=seconds(line.get("timestamp")),
        has_items=keyword(meta.get("history_mode")) == "paginated",
        may_open_with_copy=bool(spawn or meta.get("forked_from_id")) and not meta.get("history_base"),
        first_own_ordinal=count(meta.get("subagent_history_start_ordinal")),
    )


def _rollouts_in(folder: Path) -> list[Path]:
    """A plain file stands for its compressed twin."""
    try:
        names = {name for name in os.listdir(folder) if name.startswith("rollout-")}  # noqa: PTH208
    except OSError:
        return []
    kept = (name for name in names if name.endswith((".jsonl", ".jsonl.zst")))
    return [folder / name for name in kept if not (name.endswith(".zst") and name[:-4] in names)]


@lru_cache(1024)
def _families(folder: Path, modified: int) -> dict[str, list[tuple[Path, str]]]:
    """The rollout and the id of each sub-agent, by its parent. `modified` only keys the cache."""
    families: dict[str, list[tuple[Path, str]]] = {}
    for path in _rollouts_in(folder):
        if (header := header_of(Log(path))).parent:
            families.setdefault(header.parent or "", []).append((path, header.id))
    return families


def _days_of(rollout: Path) -> list[Path]:
    if not (first := _day(rollout)):
        return [rollout.parent]
    length = (date.fromtimestamp(rollout.stat().st_mtime) - first).days
    days = (first + timedelta(days) for days in range(max(0, length) + 2))
    return [folder for day in days if (folder := rollout.parents[3] / f"{day:%Y/%m/%d}").is_dir()]


def _day(rollout: Path) -> date | None:
    try:
        return date.fromisoformat("-".join(rollout.parts[-4:-1]))
    except ValueError:
        return None
