"""Where Gemini CLI keeps its chats."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.files import read_text
from critiqor.importer import Log
from critiqor.lazy_regex import regex
from critiqor_adapters.values import label

_ID = regex(r"[\w-]{1,100}")


def home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser() / ".gemini"


def chats() -> list[Path]:
    found = home().glob("tmp/*/chats/session-*.json*")
    return [path for path in found if path.suffix in (".json", ".jsonl") and not is_superseded(path)]


def is_superseded(path: Path) -> bool:
    """Resuming an old chat copies it into the newer format."""
    return path.suffix == ".json" and path.with_suffix(".jsonl").is_file()


def header_of(log: Log) -> dict[str, Any]:
    with suppress(CritiqorError):  # it is reported when its own turn comes
        return next((value for value in log.sample if "sessionId" in value), {})
    return {}


def directory_of(chat: Path) -> str | None:
    """A chat holds only a hash of it. Its project's folder has the path itself."""
    with suppress(CritiqorError):
        return read_text(chat.parent.parent / ".project_root", 2**20).strip()
    return None


def parent_of(log: Log) -> str | None:
    return log.path.parent.name if header_of(log).get("kind") == "subagent" else None


def sub_agents(chat: Path) -> list[Path]:
    """Theirs too. They are in a folder that is named after their parent's id, and named after their own."""
    found: list[Path] = []
    parents = [_id_of(chat)]
    for parent in parents:
        children = (chat.parent / parent).glob("*.json*") if _ID.fullmatch(parent) else ()
        new = sorted(path for path in children if path not in found and not is_superseded(path))
        found += new
        parents += [path.name.partition(".")[0] for path in new]
    return found


def is_read_with_another(log: Log) -> bool:
    if is_superseded(log.path):
        return True
    if not (log.path.parent.parent.name == "chats" and parent_of(log)):
        return False
    return any(log.path in sub_agents(chat) for chat in log.path.parent.parent.glob("session-*.json*"))


@lru_cache(4096)
def _id_of(chat: Path) -> str:
    return label(header_of(Log(chat)).get("sessionId"))
