"""Where Claude Code keeps its transcripts."""

import os
import re
from pathlib import Path

_LONGEST_FOLDER_NAME = 200


def homes() -> list[Path]:
    """The first is the one that Claude Code writes its settings to."""
    if named := [home.strip() for home in os.environ.get("CLAUDE_CONFIG_DIR", "").split(",") if home.strip()]:
        return [Path(home).expanduser() for home in named]
    return [
        Path.home() / ".claude",
        Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "claude",
    ]


def projects() -> list[Path]:
    distinct = {home.resolve(): home for home in reversed(homes())}  # one is often a link to the other
    return [project for home in distinct.values() for project in (home / "projects").glob("*")]


def is_project_of(project: Path, directory: Path) -> bool:
    """Whether a folder holds the sessions of a working directory, or of a worktree made in it."""
    name = re.sub(r"[^A-Za-z0-9]", "-", str(directory))
    if len(name) > _LONGEST_FOLDER_NAME:  # Claude Code cuts it and adds a hash
        return project.name.startswith(name[:_LONGEST_FOLDER_NAME])
    return project.name == name or project.name.startswith(f"{name}--claude-worktrees-")


def sessions_in(project: Path) -> list[Path]:
    return [path for path in project.glob("*.jsonl") if not is_sub_agent(path)]


def is_sub_agent(path: Path) -> bool:
    return path.name.startswith("agent-")


def own_folder(session: Path) -> Path:
    """Holds the session's sub-agents and its oversized tool results."""
    return session.with_name(session.name.partition(".")[0])


def sub_agent_files(session: Path) -> list[Path]:
    folder = own_folder(session) / "subagents"
    if not folder.is_dir():
        return []
    return sorted([*folder.rglob("agent-*.jsonl"), *folder.rglob("agent-*.jsonl.gz")])


def has_transcript(folder: Path) -> bool:
    """Whether `folder` is the own folder of a session that is there."""
    return any(Path(f"{folder}{suffix}").is_file() for suffix in (".jsonl", ".jsonl.gz"))
