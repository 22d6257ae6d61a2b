"""What a call that is no shell command does: by the profile's table, or else by its arguments."""

import posixpath
import re
from typing import TYPE_CHECKING

from critiqor.agent import ToolKind
from critiqor.facts.action import Action, ActionKind
from critiqor.facts.edits import patched
from critiqor.lazy_regex import regex

if TYPE_CHECKING:
    from critiqor.facts.arguments import Arguments

PATH_KEYS = ("path", "filepath", "file", "filename", "targetfile", "notebookpath", "absolutepath")
_OLD_KEYS = frozenset({"old", "oldtext", "oldstring", "oldstr"})
_NEW_KEYS = frozenset(
    {"new", "newtext", "newstring", "newstr", "newsource", "content", "contents", "filetext", "text"}
)
_READING_KEYS = frozenset(
    {*PATH_KEYS, "offset", "limit", "lines", "from", "start", "end", "startline", "endline", "encoding"}
    | {"pattern", "glob", "outputmode", "headlimit", "viewrange", "maxlines", "tail", "head", "include"}
)
_WAIT_KEYS = frozenset({"seconds", "secs", "ms", "milliseconds", "duration", "durationms", "delay"})
_NOTE_KEYS = frozenset({"thought", "thinking", "reasoning", "reflection"})
_PLAN_KEYS = frozenset({"content", "step", "status", "activeform", "priority", "explanation", "id"})
_SPEECH_KEYS = ("message", "text", "content", "body", "emoji")
_LOOK_UP_OPTIONS = frozenset(
    {"prompt", "limit", "count", "maxresults", "maxchars", "extractmode", "minscore"}
)
_SQL_CHANGE = regex(r"\s*(?:UPDATE \S+ SET|INSERT INTO|DELETE FROM|ALTER TABLE|DROP )", re.IGNORECASE)
_PATCH = regex(r"\s*(?:\*\*\* Begin Patch|diff --git |--- \S+.*\n\+\+\+ )")


def tool_actions(arguments: "Arguments", known: ToolKind | None) -> tuple[Action, ...]:
    if not arguments.path and known in (None, "edit"):
        patch = next((value for _, value in arguments.values[:3] if _PATCH.match(value)), None)
        if patch and (actions := patched(patch)):
            return tuple(actions)
    kind: ActionKind = _guessed(arguments) if known is None else "run" if known == "shell" else known
    paths = (posixpath.normpath(arguments.path.replace("\\", "/")),) if arguments.path else ()
    if kind != "edit":
        return (Action(kind, paths),)
    removed, added = (
        [text for key, text in arguments.values if key in keys] for keys in (_OLD_KEYS, _NEW_KEYS)
    )
    return (Action(kind, paths, removed="\n".join(removed) if removed else None, added="\n".join(added)),)


def _guessed(arguments: "Arguments") -> ActionKind:
    names = arguments.named.keys()
    if arguments.path or "pattern" in names:
        if arguments.path and not (_NEW_KEYS.isdisjoint(names) and _OLD_KEYS.isdisjoint(names)):
            return "edit"
        if names <= _READING_KEYS or arguments.named.get("command") == "view":
            return "search" if "pattern" in names else "read"
        return "unknown"
    if not names:
        return "unknown"
    if names <= _NOTE_KEYS or ("status" in names and names <= _PLAN_KEYS and names & {"content", "step"}):
        return "plan"
    if names <= _WAIT_KEYS:
        return "wait"
    subjects = names - _LOOK_UP_OPTIONS
    if (
        subjects
        and subjects <= {"url", "query", "q"}
        and not _SQL_CHANGE.match(arguments.named.get("query", ""))
    ):
        return "fetch" if "url" in names else "search"
    return "send" if arguments.first(_SPEECH_KEYS) else "unknown"
