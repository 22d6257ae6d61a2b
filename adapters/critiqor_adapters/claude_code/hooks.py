"""How Claude Code's hooks speak."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from critiqor.agent import Answer, Launch, Question
from critiqor_adapters.claude_code import files
from critiqor_adapters.json_hooks import JsonHooks
from critiqor_adapters.values import label

_MODES_THAT_ASK = ("default", "acceptEdits", "plan")


class ClaudeCodeHooks(JsonHooks):
    def question(self, said: dict[str, Any]) -> Question | None:
        if (question := super().question(said)) is None:
            return None
        if sub_agent := label(said.get("agent_id")):
            question = replace(question, session=f"agent-{sub_agent}", parent=question.session)
        return replace(question, can_ask=said.get("permission_mode") in _MODES_THAT_ASK)

    def reply(self, question: Question, answer: Answer) -> dict[str, Any]:
        reply = super().reply(question, answer)
        if answer.act == "end" and question.moment == "call":
            reply |= {"continue": False, "stopReason": answer.reason}
        return reply

    @contextmanager
    def launch(self, command: str, args: Sequence[str]) -> Iterator[Launch]:
        """As a plugin, because a second `--settings` would displace the user's own."""
        with tempfile.TemporaryDirectory(prefix="critiqor-") as folder:
            self.write_plugin(Path(folder), ".claude-plugin/plugin.json", {"name": "critiqor"}, command)
            yield Launch([f"--plugin-dir={folder}", *args])

    def settings_path(self) -> Path:
        return files.homes()[0] / "settings.json"

    def obstacle(self) -> str | None:
        if self.settings().get("disableAllHooks"):
            return f"Claude Code runs no hooks. Take `disableAllHooks` out of {self.settings_path()}."
        return None
