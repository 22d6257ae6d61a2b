"""What is particular to OpenClaw."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from critiqor.agent import Probe, Profile, ToolKind
from critiqor.lazy_regex import regex
from critiqor_adapters.openclaw.fixes import COMMANDS, FIXES
from critiqor_adapters.openclaw.home import Home

_SPAWNED = regex(r'"accepted",[^{}]{0,200}"childSessionKey": ?"([^"]{1,200})"')


class OpenClawProfile(Profile):
    title = "OpenClaw"
    program = "openclaw"
    variables = ("OPENCLAW_CONFIG_PATH", "OPENCLAW_HOME", "OPENCLAW_STATE_DIR")
    followed = False  # its plugin reports more, and sooner
    instructions = "AGENTS.md"
    silence = ("NO_REPLY", "HEARTBEAT_OK")
    prompts: ClassVar[dict[str, str]] = {
        "HEARTBEAT.md": "heartbeat",
        "HEARTBEAT_OK": "heartbeat",
        "heartbeat poll": "heartbeat",
        "heartbeat monitor": "heartbeat",
        "Pre-compaction": "memory",
        "NO_REPLY": "housekeeping",
    }
    summary_extras = (
        "<read-files>",
        "<modified-files>",
        "<workspace-critical-rules>",
        "## Recent turns",
        "## Tool Failures",
    )
    fixes = FIXES
    commands = COMMANDS
    tools: ClassVar[dict[str, ToolKind]] = {
        "exec": "shell",
        "bash": "shell",
        "read": "read",
        "write": "edit",
        "edit": "edit",
        "apply_patch": "edit",
        "memory_get": "read",
        "memory_search": "search",
        "web_search": "search",
        "web_fetch": "fetch",
        "sessions_list": "read",
        "sessions_history": "read",
        "session_status": "read",
        "sessions_send": "send",
        "sessions_spawn": "delegate",
        "sessions_yield": "wait",
        "update_plan": "plan",
    }

    def sessions(self) -> list[Path]:
        agents = Home.locate(os.environ).state / "agents"
        found = [*agents.glob("*/agent/openclaw-agent.sqlite"), *agents.glob("*/sessions/*.jsonl")]
        for archives in ("*.jsonl.reset.*", "*.jsonl.deleted.*", "cold/*.jsonl.zst"):
            found += agents.glob(f"*/sessions/{archives}")
        return [path for path in found if ".trajectory." not in path.name]

    def stored_in(self) -> str:
        return f"{Home.locate(os.environ).state / 'agents'}, which OPENCLAW_STATE_DIR can move"

    def checkup(self) -> Iterator[Probe]:
        from critiqor_adapters.openclaw.checkup import check_openclaw

        return check_openclaw(os.environ)

    def child_started(self, result: str) -> str | None:
        found = _SPAWNED.search(result, 0, 400)
        return found[1] if found else None
