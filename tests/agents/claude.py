"""Real Claude Code, and the Messages API that it speaks."""

import json

from tests.agents.agent import Agent
from tests.agents.model import Dialect

_SWITCHED_OFF = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
)


class Messages(Dialect):
    cache_writes = 50

    def serves(self, path):
        return path.endswith("/v1/messages")

    def answer(self, request, step, tokens, number):
        names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        usage = dict(zip(names, tokens, strict=True)) | step.usage
        tool, args = ("Bash", {"command": step.command}) if step.command else (step.tool, step.args)
        blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": step.text})] * bool(step.text)
        if tool:
            opening = {"type": "tool_use", "id": f"toolu_{number}", "name": tool, "input": {}}
            blocks.append((opening, {"type": "input_json_delta", "partial_json": json.dumps(args)}))
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request["model"]}
        # As from the real API, the output is counted only once the reply is whole.
        started = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        events = [{"type": "message_start", "message": started}]
        for index, (opening, delta) in enumerate(blocks):
            events += [
                {"type": "content_block_start", "index": index, "content_block": opening},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        stop = {"stop_reason": "tool_use" if tool else "end_turn"}
        return [*events, {"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]


class ClaudeCode(Agent):
    part = "claude"
    dialect = Messages()

    def configure(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"}
        self.env |= dict.fromkeys(_SWITCHED_OFF, "1")
        first_run_done = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        (self.home / ".claude.json").write_text(json.dumps(first_run_done))

    def arguments(self, prompt, *flags):
        allowed = ["--permission-mode", "default", "--allowedTools", "Bash,Read,Write,Edit"]
        return [*allowed, "--model", "claude-sonnet-4-5", *flags, "-p", prompt]

    def transcripts(self):
        """Oldest first. A session's id is its file's stem."""
        return sorted(self.home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_mtime_ns)
