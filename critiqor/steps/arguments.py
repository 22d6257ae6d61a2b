"""What a tool call asks for, read from the structure of its arguments. Tool names say nothing."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

MOST_VALUES = 200

_COMMAND_KEYS = ("command", "cmd", "shellcommand", "commandline", "commands", "script")
_PATH_KEYS = ("path", "filepath", "file", "filename", "targetfile", "notebookpath", "absolutepath")
_READING_KEYS = frozenset(
    {*_PATH_KEYS, "offset", "limit", "lines", "from", "start", "end", "startline", "endline", "encoding"}
    | {"pattern", "glob", "outputmode", "headlimit", "viewrange", "maxlines", "tail", "head", "include"}
)
_SEPARATOR = re.compile(r"&&|\|\|?|;|\n")
_WRITES = re.compile(r"(?<![2=-])>>? ?(?!&|/dev/null)[\w/.~$]|sed -i| -delete| -exec ")
_PREFIXES = frozenset({"sudo", "time", "env", "xargs", "nohup", "!"})
_SUBCOMMANDED = frozenset({"git", "docker", "kubectl", "command"})
_DISPLAYING = frozenset(
    """cat echo head tail less more sed awk grep egrep rg ag jq cut sort uniq wc nl cd ls find diff
    journalctl dmesg zcat pwd stat tree git:log git:show git:diff git:grep git:blame docker:logs
    kubectl:logs""".split()  # noqa: SIM905
)
_ASKING = frozenset(
    """grep egrep fgrep zgrep rg ag diff cmp test [ [[ which type pgrep pidof lsof command:-v git:grep
    git:diff git:check-ignore""".split()  # noqa: SIM905
)


class Arguments:
    """The arguments of one call."""

    __slots__ = ("command", "named", "only_displays", "path", "values")

    def __init__(self, args: Any) -> None:
        self.values: list[tuple[str, str]] = []
        """Each plain value as text, under the name of the nearest key."""
        self._collect("", _decoded(args), 0)
        self.named = dict(reversed(self.values))
        """The first value under each name. Names are in lower case, without `_` and `-`."""
        self.command = self._command()
        self.path = self.first(_PATH_KEYS)
        self.only_displays = self._only_displays()
        """Whether the result is the content of something, and so no report on the call itself."""

    def first(self, names: tuple[str, ...]) -> str | None:
        named = self.named
        for name in names:
            if name in named:
                return named[name]
        return None

    @property
    def asks_yes_or_no(self) -> bool:
        """Whether the command answers "no" by exiting with 1, as grep and diff do."""
        names = list(programs(self.command or ""))
        return bool(names) and (
            names[-1] in _ASKING or (self.only_displays and not _ASKING.isdisjoint(names))
        )

    def _command(self) -> str | None:
        for name in _COMMAND_KEYS:
            if name in self.named:
                return " ".join([value for held, value in self.values if held == name])
        return None

    def _only_displays(self) -> bool:
        command = self.command
        if command is None:
            return bool(self.path or "pattern" in self.named) and self.named.keys() <= _READING_KEYS
        first = command[:40].lstrip().partition(" ")[0]
        if first not in _DISPLAYING and first not in _SUBCOMMANDED and first not in _PREFIXES:
            return command == "view"
        return all(name in _DISPLAYING for name in programs(command)) and not _WRITES.search(command[:2000])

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


def programs(command: str) -> Iterator[str]:
    """The programs that a shell command runs, in order; `git log` is given as `git:log`."""
    for part in _SEPARATOR.split(re.sub(r"'[^']*'|\"[^\"]*\"", "''", command[:2000])):
        words = [word for word in part.split()[:6] if word not in _PREFIXES and "=" not in word]
        if words:
            name = words[0].lstrip("(").rpartition("/")[2]
            yield f"{name}:{words[1]}" if name in _SUBCOMMANDED and len(words) > 1 else name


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
