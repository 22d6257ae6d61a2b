"""Hooks in the shape that several agents share: JSON settings that list groups of commands for each event."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import pyjson5

from critiqor.agent import Answer, Hooks, Question
from critiqor.errors import CritiqorError
from critiqor.events import ToolCallEvent
from critiqor.files import read_text
from critiqor.guard.hookup import BACKSTOP_SECONDS, is_ours
from critiqor.hooks import Moment
from critiqor.json_text import Place, appended, without
from critiqor_adapters.content import text_of
from critiqor_adapters.values import label, mapping


class JsonHooks(Hooks):
    events: ClassVar[Mapping[str, Moment]] = {
        "UserPromptSubmit": "turn",
        "PreToolUse": "call",
        "Stop": "finish",
    }
    timeout: ClassVar[int] = BACKSTOP_SECONDS

    def question(self, said: dict[str, Any]) -> Question | None:
        moment = self.events.get(label(said.get("hook_event_name")))
        if moment is None:
            return None
        reply = text_of(said.get("last_assistant_message"))
        call = self.call(said) if moment == "call" else None
        return Question(moment=moment, session=label(said.get("session_id")), call=call, reply=reply)

    def call(self, said: dict[str, Any]) -> ToolCallEvent:
        call_id, tool = label(said.get("tool_use_id")), label(said.get("tool_name"))
        return ToolCallEvent(call_id=call_id, tool=tool, args=said.get("tool_input"))

    def reply(self, question: Question, answer: Answer) -> dict[str, Any]:
        if question.moment != "call":
            return {"decision": "block", "reason": answer.reason}
        decision = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "ask" if answer.act == "ask" else "deny",
            "permissionDecisionReason": answer.reason,
        }
        return {"hookSpecificOutput": decision}

    def groups(self, command: str) -> dict[str, list[dict[str, Any]]]:
        handler = {"type": "command", "command": command, "timeout": self.timeout}
        return {event: [{"hooks": [handler]}] for event in self.events}

    def write_plugin(self, folder: Path, manifest_name: str, manifest: dict[str, str], command: str) -> None:
        for name, content in {
            manifest_name: manifest,
            "hooks/hooks.json": {"hooks": self.groups(command)},
        }.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps(content))

    def added(self, text: str, command: str) -> str:
        present = [(place[1], handler["command"]) for place, handler in our_hooks(self.parsed(text))]
        if sorted(present) == sorted((event, command) for event in self.events):
            return text
        text = self.removed(text) if text.strip() else "{}\n"
        for event, [group] in self.groups(command).items():
            text = appended(text, ["hooks", event], group)
        return text

    def removed(self, text: str) -> str:
        for place, _ in reversed(list(our_hooks(self.parsed(text)))):
            text = without(text, _with_what_it_leaves_empty(self.parsed(text), place))
        return text

    def installed(self) -> str | None:
        return next((handler["command"] for _, handler in our_hooks(self.settings())), None)

    def settings(self) -> dict[str, Any]:
        path = self.settings_path()
        return self.parsed(read_text(path) if path.exists() else "")

    def parsed(self, text: str) -> dict[str, Any]:
        advice = "Mend it, then run the command again."
        try:
            settings = pyjson5.decode(text.removeprefix("\ufeff").strip() or "{}")
        except pyjson5.Json5Exception as error:
            raise CritiqorError(f"{self.settings_path()} is not JSON ({error.args[0]}). {advice}") from None
        hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
        if not (isinstance(hooks, dict) and all(isinstance(hooks.get(e, []), list) for e in self.events)):
            raise CritiqorError(f"{self.settings_path()} does not hold a list of hooks by event. {advice}")
        return dict(settings)


def our_hooks(settings: dict[str, Any]) -> Iterator[tuple[Place, dict[str, Any]]]:
    for event, groups in settings.get("hooks", {}).items():
        for group_number, group in _numbered(groups):
            for number, handler in _numbered(group.get("hooks")):
                if is_ours(handler.get("command")):
                    yield ("hooks", event, group_number, "hooks", number), handler


def _numbered(items: Any) -> list[tuple[int, dict[str, Any]]]:
    return list(enumerate(map(mapping, items))) if isinstance(items, list) else []


def _with_what_it_leaves_empty(settings: dict[str, Any], place: Place) -> Place:
    _, event, group, *_ = place
    hooks = settings["hooks"]
    for siblings, depth in ((hooks[event][group]["hooks"], 5), (hooks[event], 3), (hooks, 2)):
        if len(siblings) > 1:
            return place[:depth]
    return place[:1]
