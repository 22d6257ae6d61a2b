"""What is particular to Hermes Agent."""

from pathlib import Path
from typing import ClassVar

from critiqor.agent import Profile, ToolKind
from critiqor_adapters.hermes.files import home
from critiqor_adapters.hermes.fixes import FIXES
from critiqor_adapters.hermes.hooks import HermesHooks


class HermesProfile(Profile):
    title = "Hermes"
    program = "hermes"
    variables = ("HERMES_HOME",)
    tested_version = "0.19.0"
    instructions = "AGENTS.md"
    silence = ("[SILENT]",)
    shows_permission_waits = False
    fixes = FIXES
    hooks = HermesHooks()
    tools: ClassVar[dict[str, ToolKind]] = {
        "terminal": "shell",
        "execute_code": "run",
        "process": "wait",
        "read_file": "read",
        "read_terminal": "read",
        "skill_view": "read",
        "skills_list": "read",
        "vision_analyze": "read",
        "browser_snapshot": "read",
        "search_files": "search",
        "session_search": "search",
        "web_search": "search",
        "web_extract": "fetch",
        "browser_navigate": "fetch",
        "write_file": "edit",
        "patch": "edit",
        "send_message": "send",
        "todo": "plan",
        "delegate_task": "delegate",
    }

    def sessions(self) -> list[Path]:
        return [*home().glob("state.db"), *home().glob("profiles/*/state.db")]

    def mcp_servers(self) -> tuple[Path, str]:
        return home() / "config.yaml", "mcp_servers"

    def stored_in(self) -> str:
        return f"{home()}, which HERMES_HOME can move"
