"""A shell script as the simple commands that it runs, in order."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from critiqor.facts.shell_syntax import syntax_of
from critiqor.lazy_regex import regex

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_COMMANDS = 100
DEEPEST_NESTING = 120

_ONLY_WORDS = regex(r"[\w./-]+(?: [\w./:=@,+ -]*)?")
_SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ksh"})
# Programs that only start another, each with its options that take a value.
_STARTERS = {
    **dict.fromkeys(("time", "nohup", "exec", "command", "builtin", "setsid", "stdbuf", "xvfb-run"), ()),
    **dict.fromkeys(("npx", "bunx", "pnpx", "uvx"), ("-p", "--package", "--from", "--with")),
    "sudo": ("-u", "-g"),
    "env": ("-u",),
    "nice": ("-n",),
    "timeout": ("-s", "-k"),
    "xargs": ("-I", "-n", "-P", "-L", "-d"),
    **{
        f"{manager} run": ("--with", "--python", "-p", "-n", "--name", "--group", "--extra", "--project")
        for manager in ("uv", "poetry", "pipenv", "pdm", "hatch", "rye", "pipx", "conda", "micromamba")
    },
    **dict.fromkeys(("bundle exec", "pnpm exec", "pnpm dlx", "npm exec", "yarn exec", "yarn dlx"), ()),
    "coverage run": ("--source", "--rcfile"),
    "docker exec": ("-w", "-u", "-e"),
}
_TAKE_A_WORD = ("timeout", "docker exec")
# One command of plain words needs no parser.
_PLAIN_WORDS = regex(
    r"(?!(?:if|for|while|until|case|select|function|export|unset\w*|declare|typeset|readonly|local)\b)"
    r"[A-Za-z./][\w./-]*(?: [\w./:-]+)*",
    re.ASCII,
)


@dataclass(slots=True)
class Command:
    words: list[str]
    """Without quotes, and without whatever only starts the program: `sudo`, `uv run`, `python -m`."""
    folder: str = ""
    """Where an earlier `cd` had gone."""
    stdin: str | None = None
    """A here-document, or what `echo` or `cat` piped in."""
    writes: list[str] = field(default_factory=list)
    appends: bool = False
    piped: bool = False
    """Whether it reads the output of the command before it."""
    starters: tuple[str, ...] = ()

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2].removesuffix(".exe") if self.words else ""

    def path(self, word: str) -> str:
        return posixpath.normpath(word if word.startswith(("~", "$")) else posixpath.join(self.folder, word))


def commands(script: str, folder: str = "") -> list[Command]:
    if _ONLY_WORDS.fullmatch(script) and "sh " not in script and not script.startswith("cd"):
        return [_started(script.split(), folder)]  # nothing to parse
    walk = _Walk(folder)
    walk.script(script, 0)
    return walk.found


class _Walk:
    def __init__(self, folder: str) -> None:
        self.found: list[Command] = []
        self._folder = folder

    def script(self, text: str, depth: int) -> None:
        if _PLAIN_WORDS.fullmatch(text) and not self.found:
            self._start(text.split(" "), depth)
            return
        self._visit(syntax_of(text), depth)

    def _visit(self, node: "Node", depth: int) -> None:
        kind = node.type
        if len(self.found) >= MOST_COMMANDS or depth > DEEPEST_NESTING or kind == "function_definition":
            return
        if kind == "command":
            self._command(node, depth)
        elif kind == "test_command":
            self.found.append(Command(["test"], self._folder))
        elif kind.endswith("_redirect"):
            self._redirect(node, self.found[-1] if self.found else None, depth)
        else:
            folder = self._folder
            self._visit_all(_flattened(node), depth + 1)
            if kind == "subshell":
                self._folder = folder

    def _visit_all(self, nodes: "list[Node]", depth: int) -> None:
        piped = False
        for node in nodes:
            if not node.is_named:
                piped = node.type in ("|", "|&")
                continue
            start = len(self.found)
            self._visit(node, depth)
            if piped and 0 < start < len(self.found):
                source, reader = self.found[start - 1 : start + 1]
                reader.piped = True
                reader.stdin = reader.stdin or literal_output(source)

    def _command(self, node: "Node", depth: int) -> None:
        parts = [part for part in node.named_children if part.type != "variable_assignment"]
        command = self._start([_unquoted(p) for p in parts if not p.type.endswith("_redirect")], depth)
        for part in parts:
            if part.type.endswith("_redirect"):
                self._redirect(part, command, depth)

    def _start(self, words: list[str], depth: int) -> Command:
        command = _started(words, self._folder)
        if command.program == "cd":
            self._folder = command.path(command.words[-1]) if len(command.words) > 1 else "~"
        elif (inner := _inner_script(command)) is not None:
            self.script(inner, depth + 10)
        else:
            self.found.append(command)
        return command

    def _redirect(self, node: "Node", command: Command | None, depth: int) -> None:
        if command is None:
            self.found.append(command := Command([], self._folder))
        if node.type == "file_redirect":
            _note_output(node, command)
        elif node.type == "herestring_redirect":
            command.stdin = _unquoted(node.children[-1])
        else:
            parts = node.named_children
            command.stdin = next((_text(part) for part in parts if part.type == "heredoc_body"), "")
            if command.program in _SHELLS and len(command.words) == 1 and command in self.found:
                self.found.remove(command)
                self.script(command.stdin, depth + 10)
            self._visit_all([part for part in parts if not part.type.startswith("heredoc_")], depth + 1)


def _flattened(node: "Node") -> "list[Node]":
    """The grammar nests `a && b && c` to the left, one level for each command."""
    parts: list[Node] = []
    while node.type == "list" and node.children[0].type == "list":
        node, *later = node.children
        parts += reversed(later)
    return [*node.children, *reversed(parts)]


def literal_output(command: Command) -> str | None:
    """What the command prints, if the script itself holds it."""
    if command.program in ("echo", "printf"):
        return " ".join(word for word in command.words[1:] if word not in ("-e", "-n")).replace("\\n", "\n")
    return command.stdin if command.program in ("cat", "tee") else None


def _note_output(redirect: "Node", command: Command) -> None:
    operator = next((part.type for part in redirect.children if not part.is_named), "")
    target, *arguments = [*map(_unquoted, redirect.children_by_field_name("destination"))] or [""]
    command.words += arguments  # the grammar gives a redirection the words that follow it
    descriptor = redirect.child_by_field_name("descriptor")
    is_output = operator in (">", ">>", ">|", "&>", "&>>") and (descriptor is None or descriptor.text == b"1")
    if is_output and target and not target.startswith("/dev/"):
        command.writes.append(command.path(target))
        command.appends = operator.endswith(">>")


def _started(words: list[str], folder: str) -> Command:
    starters: list[str] = []
    while len(words) > 1 and len(starters) < 8:
        program = words[0].rpartition("/")[2]
        name = program if program in _STARTERS else f"{program} {words[1]}"
        if name in _STARTERS and words[1] not in ("-v", "-V", "--version"):
            rest = _past_options(words[name.count(" ") + 1 :], _STARTERS[name])[name in _TAKE_A_WORD :]
        elif program.startswith(("python", "pypy")) and "-m" in words[1:4] and "-c" not in words[1:3]:
            name, rest = "python -m", words[words.index("-m") + 1 :]
        else:
            break
        if not rest:
            break
        starters.append(name)
        words = rest
    return Command(words, folder, starters=tuple(starters))


def _past_options(words: list[str], with_value: tuple[str, ...]) -> list[str]:
    at = 0
    while at < len(words) and (words[at].startswith("-") or words[at].partition("=")[0].isupper()):
        at += 2 if words[at] in with_value else 1
    return words[at:]


def _inner_script(command: Command) -> str | None:
    """What `bash -lc` is told to run."""
    if command.program in _SHELLS:
        for at, word in enumerate(command.words[1:-1], 1):
            if word.startswith("-") and word.endswith("c") and not word.startswith("--"):
                return command.words[at + 1]
    return None


def _unquoted(node: "Node") -> str:
    kind = node.type
    if kind in ("command_name", "concatenation"):
        return "".join(map(_unquoted, node.children))
    text = _text(node)
    if kind == "string":
        return text[1:-1].replace('\\"', '"').replace("\\\\", "\\").replace("\\$", "$")
    if kind in ("raw_string", "ansi_c_string"):
        return text[text.index("'") + 1 : -1]
    return text.replace("\\", "") if kind == "word" else text


def _text(node: "Node") -> str:
    return (node.text or b"").decode("utf-8", "replace")
