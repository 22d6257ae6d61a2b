"""What is particular to Codex."""

from pathlib import Path
from typing import ClassVar

from critiqor.agent import Profile, ToolKind
from critiqor.importer import Log
from critiqor_adapters.codex import files
from critiqor_adapters.codex.fixes import FIXES
from critiqor_adapters.codex.hooks import CodexHooks


class CodexProfile(Profile):
    title = "Codex"
    program = "codex"
    variables = ("CODEX_HOME",)
    tested_version = "0.177.3"
    instructions = "AGENTS.md"
    shows_permission_waits = False
    fixes = FIXES
    hooks = CodexHooks()
    tools: ClassVar[dict[str, ToolKind]] = {
        "exec_command": "shell",
        "shell": "shell",
        "shell_command": "shell",
        "local_shell": "shell",
        "exec": "run",
        "write_stdin": "wait",
        "wait": "wait",
        "wait_agent": "wait",
        "sleep": "wait",
        "apply_patch": "edit",
        "read_file": "read",
        "view_image": "read",
        "read_mcp_resource": "read",
        "list_agents": "read",
        "list_dir": "search",
        "grep_files": "search",
        "tool_search": "search",
        "web_search": "search",
        "update_plan": "plan",
        "spawn_agent": "delegate",
        "followup_task": "delegate",
        "send_input": "delegate",
    }

    def sessions(self) -> list[Path]:
        return files.rollouts()

    def mcp_servers(self) -> tuple[Path, str]:
        return files.home() / "config.toml", "mcp_servers"

    def stored_in(self) -> str:
        return f"{files.home() / 'sessions'}, which CODEX_HOME can move"

    def parts(self, session: Path) -> list[Path]:
        return files.sub_agents(session, session.name.partition(".")[0].partition("_")[0][-36:])

    def worked_in(self, session: Path, directory: Path) -> bool:
        cwd = files.header_of(Log(session)).cwd
        return not cwd or Path(cwd).is_relative_to(directory)
