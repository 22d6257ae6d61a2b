"""What is particular to OpenClaw."""

from typing import ClassVar

from critiqor.agent import Profile, ToolKind


class OpenClawProfile(Profile):
    title = "OpenClaw"
    instructions = "AGENTS.md"
    silence = ("NO_REPLY", "HEARTBEAT_OK")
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
