"""Uses of long-term memory: from memory events, or from the tool calls of a source that has none."""

import re
from dataclasses import dataclass
from typing import Literal

from critiqor.events import Event, MemoryEvent
from critiqor.facts.action import Action
from critiqor.facts.arguments import json_object
from critiqor.facts.once import once
from critiqor.facts.prose import Prose
from critiqor.facts.step import Step
from critiqor.lazy_regex import regex

LONGEST_FILE = 200_000

_FILE = regex(r"(?:^|/)(MEMORY\.md|(?<!docs/)memor(?:y|ies)/[^/]{1,200}\.(?:md|txt))$")
_TOOL = regex(r"memor(?:y|ies)(?!.?(?:usage|stat|metric))|recall$", re.IGNORECASE)
_STORES = regex(r"add|save|store|create|write|insert|append")
_FORGETS = regex(r"delete|remove|forget|clear")
_DOWN = regex(
    r'"(?:disabled|unavailable|timedOut)": ?true|"status": ?"(?:error|unavailable|disabled)"'
    r"|^\W{0,3}(?:error: )?(?:memory|recall|search|embedding)[\w ]{0,30}"
    r"(?:unavailable|disabled|timed out|failed)",
    re.IGNORECASE,
)
_MISSING = regex(r"not[ _]found|no such file|ENOENT|does not exist", re.IGNORECASE)


@dataclass
class MemoryUse:
    """One search, read or write, given once however many events record it."""

    action: Literal["search", "get", "write"]
    events: tuple[Event, ...]
    """What to cite. The last is where the result shows."""
    result: Literal["ok", "nothing", "failed"] = "ok"
    """`nothing`: a search without hits, or a file that is not there."""
    text: str = ""
    """What was written or read, or the reason for a failure."""
    query: str = ""
    file: str = "memory"
    """The same for a relative and an absolute path."""
    replaces: bool = False
    """A write that replaced all that the file held."""

    @once
    def entries(self) -> list[Prose]:
        """The lines of `text`."""
        return [Prose(line) for line in self.text[:LONGEST_FILE].splitlines()]


def recorded_use(event: MemoryEvent, step: Step | None) -> MemoryUse | None:
    """None if `step`, the call that the event belongs to, has told the same already."""
    use = MemoryUse(
        event.action,
        (event,),
        text=event.text,
        query=event.query or "",
        file=_file_name(event.path or ""),
        replaces=event.replaces,
    )
    if event.status in ("error", "unavailable"):
        use.result = "failed"
    elif event.status == "not_found" or event.hits == 0:
        use.result = "nothing"
    if step is None:
        return use
    use.events, inferred = step.events, use_in(step)
    # A runtime may call a use successful whose result is an error.
    is_told = inferred and (
        (inferred.action, inferred.result) == (use.action, use.result)
        or (step.failed and event.status == "ok")
    )
    return None if is_told else use


def _file_name(path: str) -> str:
    path = path.replace("\\", "/")[-400:]
    found = _FILE.search(path)
    return found[1] if found else path or "memory"


def use_in(step: Step) -> MemoryUse | None:
    for action in step.actions:
        for path in action.paths:
            if ("memor" in path or "MEMORY" in path) and (use := _file_use(step, action, path[-400:])):
                return use
    arguments = step.arguments
    if arguments.command is not None or arguments.path:
        return None
    if query := arguments.named.get("query") or arguments.named.get("q"):
        return _search(step, query)
    return _tool_write(step) if "emor" in step.tool else None


def _file_use(step: Step, action: Action, path: str) -> MemoryUse | None:
    events, is_file, is_alone = step.events, _FILE.search(path), len(step.actions) == 1
    if action.kind == "search" and (is_file or path.endswith("memory")) and step.arguments.only_displays:
        found = not (step.failed or step.output.exit_code)
        return MemoryUse("get", events, text=step.text, file="the memory folder") if found else None
    if not is_file or (step.failed and not is_alone):
        return None
    file = is_file[1]
    if action.kind == "edit":
        if step.failure:
            return MemoryUse("write", events, "failed", step.failure, file=file)
        return MemoryUse(
            "write", events, text=action.added or "", file=file, replaces=step.overwrites(action)
        )
    shows_it = action.program in ("cat", "head", "tail") if action.words else action.kind != "delete"
    if not (shows_it and is_alone and len(action.paths) == 1):
        return None
    is_missing = step.failed or (len(step.text) < 300 and _MISSING.search(step.text))
    return MemoryUse("get", events, "nothing" if is_missing else "ok", _content(step.text), file=file)


def _content(result: str) -> str:
    """The file's own text, without the envelope or the notes that a tool puts round it."""
    if body := json_object(result):
        return str(body.get("text") or body.get("content") or "")
    return result.partition("<system-reminder>")[0]


def _search(step: Step, query: str) -> MemoryUse | None:
    head = step.text[:600].strip()
    if not (_TOOL.search(step.tool) or ("memory" in head.lower() and _DOWN.search(head))):
        return None
    if _DOWN.search(head) or step.output.status in ("error", "blocked"):
        return MemoryUse("search", step.events, "failed", step.text, query)
    if step.failure:
        return MemoryUse("search", step.events, "failed", step.failure, query)
    return MemoryUse("search", step.events, "nothing" if step.no_hits else "ok", head, query)


def _tool_write(step: Step) -> MemoryUse | None:
    """A store that has no files, such as a vector database."""
    verb = f"{step.tool} {step.arguments.named.get('action', '')}".lower()
    if _FORGETS.search(verb):
        return None if step.failed else MemoryUse("write", step.events, replaces=True)
    fact = step.arguments.first(("content", "text", "memory", "fact"))
    if not (fact and _STORES.search(verb) and _TOOL.search(step.tool)):
        return None
    return MemoryUse("write", step.events, "failed" if step.failed else "ok", step.failure or fact)
