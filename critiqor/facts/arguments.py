"""What a tool call asks for. It needs no result, so it can be known of a call that has not run."""

import json
import shlex
from functools import lru_cache
from typing import Any

from critiqor.agent import ToolKind
from critiqor.facts.action import Action
from critiqor.facts.once import once
from critiqor.facts.programs import shell_actions
from critiqor.facts.tools import PATH_KEYS, tool_actions

MOST_VALUES = 200

_COMMAND_KEYS = ("command", "cmd", "shellcommand", "commandline", "commands", "script")
_EDITOR_VERBS = ("view", "create", "str_replace", "insert")
_ASKING = frozenset(
    """grep egrep fgrep zgrep rg ag diff cmp test [ which type pgrep pidof lsof command""".split()  # noqa: SIM905
)


class Arguments:
    """The arguments of one call."""

    def __init__(self, args: Any, known: ToolKind | None = None) -> None:
        self.values: list[tuple[str, str]] = []
        """Each plain value as text, under the name of the nearest key."""
        self._collect("", _decoded(args), 0)
        self.named: dict[str, str] = dict(reversed(self.values))
        """The first value under each name. Names are in lower case, without `_` and `-`."""
        self.path: str | None = self.first(PATH_KEYS)
        self.command: str | None = self._command(known)
        """The shell command, if the call runs one."""
        self._known = known

    @once
    def actions(self) -> tuple[Action, ...]:
        return tool_actions(self, self._known) if self.command is None else shell_actions(self.command)

    @once
    def only_displays(self) -> bool:
        """Whether the result is the content of something, and so no report on the call itself."""
        if self.command is None and not (self.path or "pattern" in self.named):
            return False
        return all(action.kind in ("read", "search") for action in self.actions)

    def first(self, names: tuple[str, ...]) -> str | None:
        named = self.named
        for name in names:
            if name in named:
                return named[name]
        return None

    @property
    def asks_yes_or_no(self) -> bool:
        """Whether the command answers "no" by exiting with 1, as grep and diff do."""
        return any(map(_asks, self.actions if self.only_displays else self.actions[-1:]))

    def _command(self, known: ToolKind | None) -> str | None:
        if known not in (None, "shell"):
            return None
        for name in _COMMAND_KEYS if known is None else (*_COMMAND_KEYS, "", "input"):
            if name in self.named:
                words = [value for held, value in self.values if held == name]
                if len(words) == 1:
                    is_edit = words[0].startswith("*** Begin Patch") or (
                        self.path and words[0] in _EDITOR_VERBS
                    )
                    return None if is_edit else words[0]
                return "\n".join(words) if name == "commands" or " " in words[0] else shlex.join(words)
        return None

    def _collect(self, name: str, value: Any, depth: int) -> None:
        if len(self.values) >= MOST_VALUES or value is None or depth > 8:
            return
        if type(value) is str:
            self.values.append((name, value))
        elif isinstance(value, dict):
            for key, item in value.items():
                self._collect(plain_name(str(key)), item, depth + 1)
        elif isinstance(value, list | tuple):
            for item in value[:MOST_VALUES]:
                self._collect(name, item, depth + 1)
        else:
            self.values.append((name, str(value)))


@lru_cache(maxsize=1024)
def plain_name(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "")


def _asks(action: Action) -> bool:
    return action.program in _ASKING or action.git_verb in ("grep", "diff", "check-ignore")


def json_object(text: str) -> dict[str, Any] | None:
    if not text.startswith("{"):
        return None
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _decoded(args: Any) -> Any:
    found = json_object(args) if isinstance(args, str) else None
    return args if found is None else found
