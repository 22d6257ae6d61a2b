"""How Gemini CLI's hooks speak."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from critiqor.agent import Answer, Launch, Question
from critiqor.hooks import Moment
from critiqor_adapters.content import text_of
from critiqor_adapters.gemini import files
from critiqor_adapters.json_hooks import JsonHooks
from critiqor_adapters.values import mapping


class GeminiHooks(JsonHooks):
    events: ClassVar[dict[str, Moment]] = {
        "BeforeAgent": "turn",
        "BeforeTool": "call",
        "AfterAgent": "finish",
    }
    timeout = JsonHooks.timeout * 1000

    def question(self, said: dict[str, Any]) -> Question | None:
        question = super().question(said)
        return question and replace(question, reply=text_of(said.get("prompt_response")))

    def reply(self, question: Question, answer: Answer) -> dict[str, Any]:
        if answer.act == "end":
            return {
                "decision": "deny",
                "reason": answer.reason,
                "continue": False,
                "stopReason": answer.reason,
            }
        return {"decision": "deny", "reason": answer.reason}

    @contextmanager
    def launch(self, command: str, args: Sequence[str]) -> Iterator[Launch]:
        """As a passing extension: no flag adds hooks, and it takes system settings only from root."""
        (extensions := files.home() / "extensions").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="critiqor-", dir=extensions) as folder:
            manifest = {"name": Path(folder).name.replace("_", "0"), "version": "1.0.0"}
            self.write_plugin(Path(folder), "gemini-extension.json", manifest, command)
            yield Launch(args)

    def settings_path(self) -> Path:
        return files.home() / "settings.json"

    def obstacle(self) -> str | None:
        if mapping(self.settings().get("hooksConfig")).get("enabled") is False:
            return f"Gemini CLI runs no hooks. Set `hooksConfig.enabled` to true in {self.settings_path()}."
        return None
