from pathlib import Path
from typing import ClassVar

from critiqor.agent import Profile, ToolKind


class PocketProfile(Profile):
    title = "Pocket"
    program = "pocket"
    instructions = "POCKET.md"
    tools: ClassVar[dict[str, ToolKind]] = {"sh": "shell", "peek": "read", "jot": "edit"}
    fixes: ClassVar[dict[str, str]] = {"turn_limit": "Start Pocket with `--steps`."}

    def sessions(self) -> list[Path]:
        return list(Path.home().glob(".pocket/*.jsonl"))
