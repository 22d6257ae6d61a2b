"""How Hermes' shell hooks speak, and whether the user has approved ours."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from critiqor import yaml_text
from critiqor.agent import Answer, Hooks, Launch, Question
from critiqor.errors import CritiqorError
from critiqor.events import ToolCallEvent
from critiqor.files import read_text
from critiqor.guard.hookup import BACKSTOP_SECONDS, hook_command, is_ours
from critiqor_adapters.content import text_of
from critiqor_adapters.hermes import files
from critiqor_adapters.values import decoded, label, mapping, objects

_EVENTS = ("pre_tool_call", "pre_verify")
_MANAGED = "HERMES_MANAGED_DIR"


class HermesHooks(Hooks):
    limits = (
        "Hermes lets no hook end or refuse a turn, so the guard refuses its calls. It asks about a finish "
        "only after its own tools have edited a file."
    )

    def question(self, said: dict[str, Any]) -> Question | None:
        event, session, extra = (
            said.get("hook_event_name"),
            said.get("session_id"),
            mapping(said.get("extra")),
        )
        if event == "pre_verify":
            reply = text_of(extra.get("final_response"))
            return Question(moment="finish", session=label(session), reply=reply, is_logged=False)
        if event == "pre_tool_call":
            call_id, tool = label(extra.get("tool_call_id")), label(said.get("tool_name"))
            call = ToolCallEvent(call_id=call_id, tool=tool, args=said.get("tool_input"))
            return Question(moment="call", session=label(session), call=call)
        return None

    def reply(self, question: Question, answer: Answer) -> dict[str, Any]:
        return {"decision": "block", "reason": answer.reason}

    @contextmanager
    def launch(self, command: str, args: Sequence[str]) -> Iterator[Launch]:
        """Its one layer over the user's settings is the managed one, whose lists replace the user's."""
        if Path(os.environ.get(_MANAGED) or "/etc/hermes").is_dir():
            raise CritiqorError(
                "Hermes has managed settings here, which hooks for one launch would displace. "
                "`critiqor setup` puts the hooks in your own settings."
            )
        hooks = self._parsed(self.added(self._text(), command))["hooks"]
        with tempfile.TemporaryDirectory(prefix="critiqor-") as folder:
            layer = {"hooks": {event: hooks[event] for event in _EVENTS}}
            Path(folder, "config.yaml").write_text(yaml_text.written(layer))
            yield Launch(args, {_MANAGED: folder})

    def settings_path(self) -> Path:
        return files.home() / "config.yaml"

    def added(self, text: str, command: str) -> str:
        if _ours(self._parsed(text)) == [command] * len(_EVENTS):
            return text
        config = self._parsed(text := self.removed(text))
        kept = "" if config else text  # comments alone
        config["hooks"] = hooks = config.get("hooks") or {}
        for event in _EVENTS:
            hooks[event] = entries = hooks.get(event) or []
            entries.append({"command": command, "timeout": BACKSTOP_SECONDS})
        return yaml_text.written(config) + kept * kept.lstrip().startswith("#")

    def removed(self, text: str) -> str:
        config = self._parsed(text)
        if not _ours(config):
            return text
        hooks = config["hooks"]
        for event in _EVENTS:
            for entry in [entry for entry in objects(hooks.get(event)) if is_ours(entry.get("command"))]:
                hooks[event].remove(entry)
                if not hooks[event]:
                    del hooks[event]
        if not hooks:
            del config["hooks"]
        return yaml_text.written(config)

    def installed(self) -> str | None:
        return next(iter(_ours(self._parsed(self._text()))), None)

    def obstacle(self) -> str | None:
        installed, record = self.installed(), files.home() / "shell-hooks-allowlist.json"
        approvals = objects(mapping(decoded(read_text(record))).get("approvals")) if record.exists() else []
        command = installed or hook_command("hermes")
        approved = {approval.get("event") for approval in approvals if approval.get("command") == command}
        if approved.issuperset(_EVENTS) or self._parsed(self._text()).get("hooks_auto_accept") is True:
            return None
        start = "hermes" if installed else "critiqor monitor hermes --guard"
        return (
            f"Hermes skips the guard's hooks until you approve them. Start `{start}` in a terminal, and say "
            "yes when it asks."
        )

    def _text(self) -> str:
        return read_text(self.settings_path()) if self.settings_path().exists() else ""

    def _parsed(self, text: str) -> dict[str, Any]:
        advice = "Mend it, then run the command again."
        try:
            config = yaml_text.parsed(text)
        except ValueError as error:
            raise CritiqorError(f"{self.settings_path()} is not YAML ({error}). {advice}") from None
        hooks = (config.get("hooks") or {}) if isinstance(config, dict) else None
        if not (isinstance(hooks, dict) and all(isinstance(hooks.get(e) or [], list) for e in _EVENTS)):
            raise CritiqorError(f"{self.settings_path()} does not hold a list of hooks by event. {advice}")
        return mapping(config)


def _ours(config: dict[str, Any]) -> list[str]:
    entries = (entry for event in _EVENTS for entry in objects(mapping(config.get("hooks")).get(event)))
    return [entry["command"] for entry in entries if is_ours(entry.get("command"))]
