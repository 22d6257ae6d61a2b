"""Our entry among an agent's MCP servers. All of them take a `command` and its `args`, under a name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyjson5
import tomlkit

from critiqor import json_text, yaml_text
from critiqor.errors import CritiqorError

NAME = "critiqor"

_PARSERS: dict[str, Callable[[str], Any]] = {".toml": tomlkit.parse, ".yaml": yaml_text.parsed}
_WRITERS: dict[str, Callable[[Any], str]] = {".toml": tomlkit.dumps, ".yaml": yaml_text.written}


@dataclass(frozen=True)
class McpEntry:
    """One of that name that the user wrote is left alone."""

    path: Path
    table: str
    command: Sequence[str]

    def added(self, text: str) -> str:
        document, entry = self._parsed(text), {"command": self.command[0], "args": list(self.command[1:])}
        servers = document.get(self.table) or {}
        if NAME in servers and (not self._is_ours(servers[NAME]) or entry.items() <= servers[NAME].items()):
            return text
        if not servers:
            document[self.table] = {NAME: entry}
        else:
            servers.setdefault(NAME, entry).update(entry)
        return self._written(text, document)

    def removed(self, text: str) -> str:
        document = self._parsed(text) if NAME in text else {}
        servers = document.get(self.table) or {}
        if not self._is_ours(servers.get(NAME)):
            return text
        del servers[NAME]
        if not servers:
            document.pop(self.table, None)
        return self._written(text, document)

    def _is_ours(self, entry: Any) -> bool:
        return isinstance(entry, dict) and list(entry.get("args") or ())[:4] == list(self.command[1:5])

    def _parsed(self, text: str) -> Any:
        parse = _PARSERS.get(self.path.suffix, _json)
        try:
            document = parse(text.removeprefix("\ufeff"))
        except (ValueError, pyjson5.Json5Exception) as error:
            raise CritiqorError(
                f"{self.path} cannot be read ({error.args[0]}). Mend it, then try again."
            ) from None
        if not (isinstance(document, dict) and isinstance(document.get(self.table) or {}, dict)):
            raise CritiqorError(f"{self.path} holds no table `{self.table}`. Mend it, then try again.")
        return document

    def _written(self, text: str, document: Any) -> str:
        if write := _WRITERS.get(self.path.suffix):
            return write(document)
        return json_text.rewritten(text if text.strip() else "{}\n", self._parsed(text), document)


def _json(text: str) -> Any:
    return pyjson5.decode(text.strip() or "{}")
