"""What is particular to Claude Code."""

import os
from pathlib import Path
from typing import ClassVar

from critiqor.agent import Profile, ToolKind
from critiqor_adapters.claude_code import files
from critiqor_adapters.claude_code.fixes import FIXES
from critiqor_adapters.claude_code.hooks import ClaudeCodeHooks


class ClaudeCodeProfile(Profile):
    title = "Claude Code"
    program = "claude"
    variables = ("CLAUDE_CONFIG_DIR",)
    tested_version = "2.1.358"
    instructions = "CLAUDE.md"
    shows_permission_waits = False
    fixes = FIXES
    hooks = ClaudeCodeHooks()
    tools: ClassVar[dict[str, ToolKind]] = {
        "Bash": "shell",
        "Read": "read",
        "NotebookRead": "read",
        "BashOutput": "wait",
        "TaskOutput": "wait",
        "LS": "search",
        "Glob": "search",
        "Grep": "search",
        "WebSearch": "search",
        "WebFetch": "fetch",
        "Write": "edit",
        "Edit": "edit",
        "MultiEdit": "edit",
        "NotebookEdit": "edit",
        "TodoWrite": "plan",
        "TaskCreate": "plan",
        "TaskUpdate": "plan",
        "Task": "delegate",
        "Agent": "delegate",
    }

    def sessions(self) -> list[Path]:
        return [path for project in files.projects() for path in files.sessions_in(project)]

    def mcp_servers(self) -> tuple[Path, str]:
        folder = files.homes()[0] if os.environ.get("CLAUDE_CONFIG_DIR", "").strip() else Path.home()
        return folder / ".claude.json", "mcpServers"

    def stored_in(self) -> str:
        folders = " or ".join(str(home / "projects") for home in files.homes())
        return f"{folders}, which CLAUDE_CONFIG_DIR can move"

    def parts(self, session: Path) -> list[Path]:
        return files.sub_agent_files(session)

    def worked_in(self, session: Path, directory: Path) -> bool:
        return files.is_project_of(session.parent, directory)
