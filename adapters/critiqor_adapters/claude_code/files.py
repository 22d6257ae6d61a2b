"""Where Claude Code keeps its transcripts."""

import os
import re
from pathlib import Path

_LONGEST_FOLDER_NAME = 200


def projects_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "projects"


def projects_of(directory: Path) -> list[Path]:
    """The folders that hold the sessions of a working directory, and of the worktrees made in it."""
    name = re.sub(r"[^A-Za-z0-9]", "-", str(directory))
    if len(name) > _LONGEST_FOLDER_NAME:  # Claude Code cuts it and adds a hash
        return list(projects_folder().glob(f"{name[:_LONGEST_FOLDER_NAME]}*"))
    return [projects_folder() / name, *projects_folder().glob(f"{name}--claude-worktrees-*")]


def sessions_in(project: Path) -> list[Path]:
    return [path for path in project.glob("*.jsonl") if not is_sub_agent(path)]


def is_sub_agent(path: Path) -> bool:
    return path.name.startswith("agent-")


def own_folder(session: Path) -> Path:
    """Holds the session's sub-agents and its oversized tool results."""
    return session.with_name(session.name.partition(".")[0])


def sub_agent_files(session: Path) -> list[Path]:
    folder = own_folder(session) / "subagents"
    return sorted([*folder.rglob("agent-*.jsonl"), *folder.rglob("agent-*.jsonl.gz")])


def has_transcript(folder: Path) -> bool:
    """Whether `folder` is the own folder of a session that is there."""
    return any(Path(f"{folder}{suffix}").is_file() for suffix in (".jsonl", ".jsonl.gz"))
