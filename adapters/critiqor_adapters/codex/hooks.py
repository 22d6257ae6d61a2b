"""How Codex's hooks speak, and whether the user has trusted ours."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from critiqor.agent import Launch, Question
from critiqor.errors import CritiqorError
from critiqor.events import ToolCallEvent
from critiqor.files import read_text
from critiqor.guard.hookup import hook_command
from critiqor_adapters.codex import files
from critiqor_adapters.json_hooks import JsonHooks, our_hooks
from critiqor_adapters.values import label, mapping

_FROM_FLAGS = "/<session-flags>/config.toml"


class CodexHooks(JsonHooks):
    limits = "Codex lets no hook end a turn. In place of that, the guard refuses its calls and new turns."

    def question(self, said: dict[str, Any]) -> Question | None:
        question, sub_agent = super().question(said), label(said.get("agent_id"))
        return (
            replace(question, session=sub_agent, parent=question.session)
            if question and sub_agent
            else question
        )

    def call(self, said: dict[str, Any]) -> ToolCallEvent:
        """A hook is told of commands and patches in other words than the rollout is."""
        call = super().call(said)
        tool, name = {"Bash": ("exec_command", "cmd"), "apply_patch": ("apply_patch", "input")}.get(
            call.tool, ("", "")
        )
        return replace(call, tool=tool, args={name: mapping(call.args).get("command")}) if tool else call

    @contextmanager
    def launch(self, command: str, args: Sequence[str]) -> Iterator[Launch]:
        import tomlkit

        flags = []
        for event, [group] in self.groups(command).items():
            (handler := tomlkit.inline_table()).update(group["hooks"][0])
            flags += ["-c", f"hooks.{event}=[{{hooks=[{handler.as_string()}]}}]"]
        yield Launch([*flags, *args])

    def settings_path(self) -> Path:
        return files.home() / "hooks.json"

    def obstacle(self) -> str | None:
        path = files.home() / "config.toml"
        try:
            config = tomllib.loads(read_text(path)) if path.exists() else {}
        except tomllib.TOMLDecodeError as error:
            raise CritiqorError(f"{path} is not TOML ({error}). Mend it, then try again.") from None
        if mapping(config.get("features")).get("hooks") is False:
            return f"Codex runs no hooks. Take `hooks = false` out of the features in {path}."
        if self.installed():
            source, settings, start = str(self.settings_path()), self.settings(), "codex"
        else:
            settings = {"hooks": self.groups(hook_command("codex"))}
            source, start = _FROM_FLAGS, "critiqor monitor codex --guard"
        states = mapping(mapping(config.get("hooks")).get("state"))
        if all(_is_trusted(states, source, *hook) for hook in our_hooks(settings)):
            return None
        return (
            f"Codex skips the guard's hooks until you trust them. Start `{start}` in a terminal, and trust "
            "them when it says that hooks need review, or under /hooks."
        )


def _is_trusted(
    states: dict[str, Any], source: str, place: Sequence[str | int], handler: dict[str, Any]
) -> bool:
    """Codex keeps the hash of each hook that the user has reviewed."""
    _, event, group, _, number = place
    name = re.sub(r"\B[A-Z]", r"_\g<0>", str(event)).lower()
    identity = {"event_name": name, "hooks": [{"async": False, **handler}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    state = mapping(states.get(f"{source}:{name}:{group}:{number}"))
    is_current = state.get("trusted_hash") == f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
    return is_current and state.get("enabled") is not False
