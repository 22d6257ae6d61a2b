"""What is particular to OpenCode."""

import os
from pathlib import Path
from typing import ClassVar

from critiqor.agent import Profile, ToolKind
from critiqor_adapters.opencode.fixes import FIXES


def _data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser() / "opencode"


class OpenCodeProfile(Profile):
    title = "OpenCode"
    program = "opencode"
    variables = ("XDG_DATA_HOME",)
    tested_version = "1.19.5"
    instructions = "AGENTS.md"
    shows_permission_waits = False
    fixes = FIXES
    tools: ClassVar[dict[str, ToolKind]] = {
        "bash": "shell",
        "read": "read",
        "skill": "read",
        "todoread": "read",
        "list": "search",
        "glob": "search",
        "grep": "search",
        "lsp": "search",
        "codesearch": "search",
        "websearch": "search",
        "webfetch": "fetch",
        "write": "edit",
        "edit": "edit",
        "multiedit": "edit",
        "patch": "edit",
        "apply_patch": "edit",
        "todowrite": "plan",
        "task": "delegate",
    }

    def sessions(self) -> list[Path]:
        return list(_data_folder().glob("opencode*.db"))

    def stored_in(self) -> str:
        return f"{_data_folder()}, which XDG_DATA_HOME can move"
