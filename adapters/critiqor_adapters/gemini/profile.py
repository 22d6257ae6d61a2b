"""What is particular to Gemini CLI."""

import hashlib
import os
from pathlib import Path
from typing import ClassVar

from critiqor.agent import Profile, ToolKind
from critiqor.importer import Log
from critiqor_adapters.gemini import files
from critiqor_adapters.gemini.fixes import FIXES
from critiqor_adapters.gemini.hooks import GeminiHooks


class GeminiProfile(Profile):
    title = "Gemini CLI"
    program = "gemini"
    variables = ("GEMINI_CLI_HOME",)
    tested_version = "0.72.0"
    instructions = "GEMINI.md"
    shows_permission_waits = False
    fixes = FIXES
    hooks = GeminiHooks()
    tools: ClassVar[dict[str, ToolKind]] = {
        "run_shell_command": "shell",
        "read_file": "read",
        "read_many_files": "read",
        "read_mcp_resource": "read",
        "get_internal_docs": "read",
        "activate_skill": "read",
        "list_directory": "search",
        "glob": "search",
        "grep_search": "search",
        "search_file_content": "search",
        "google_web_search": "search",
        "web_fetch": "fetch",
        "write_file": "edit",
        "replace": "edit",
        "write_todos": "plan",
        "invoke_agent": "delegate",
    }

    def sessions(self) -> list[Path]:
        return files.chats()

    def mcp_servers(self) -> tuple[Path, str]:
        return files.home() / "settings.json", "mcpServers"

    def stored_in(self) -> str:
        return f"{files.home() / 'tmp'}, which GEMINI_CLI_HOME can move"

    def parts(self, session: Path) -> list[Path]:
        return files.sub_agents(session)

    def worked_in(self, session: Path, directory: Path) -> bool:
        here = hashlib.sha256(os.fsencode(directory)).hexdigest()
        return files.header_of(Log(session)).get("projectHash") in (None, here)
