"""Uses of long-term memory: from memory events, or from the tool calls of a source that has none."""

import json
import re
from dataclasses import dataclass

from critiqor.detector import Event, MemoryEvent, Step
from critiqor_detectors.signs.calls import argument, command_of, path_of, writes
from critiqor_detectors.signs.progress import has_no_hits

_MEMORY_FILE = re.compile(r"(?:^|/)(MEMORY\.md|(?<!docs/)memor(?:y|ies)/[^/]{1,200}\.(?:md|txt))$")
_MEMORY_TOOL = re.compile(r"memor(?:y|ies)(?!.?(?:usage|stat|metric))|recall$", re.IGNORECASE)
_STORES = re.compile(r"add|save|store|create|write|insert|append")
_FORGETS = re.compile(r"delete|remove|forget|clear")
_PRINTED = re.compile(r"cat ([^\s<>|;&]{1,400})")
_REDIRECTED = re.compile(r"(?:echo|printf|cat) [^>]{0,20000}(>>?) ?([^\s<>|;&]{1,400})")
_SHELL_WORDS = re.compile(r"^(?:echo|printf|cat) |(?:<<\W{0,3})?\bEOF\b")
_DOWN = re.compile(
    r'"(?:disabled|unavailable|timedOut)": ?true|"status": ?"(?:error|unavailable|disabled)"'
    r"|^\W{0,3}(?:error: )?(?:memory|recall|search|embedding)[\w ]{0,30}(?:unavailable|disabled|timed"
    r" out|failed)",
    re.IGNORECASE,
)
_MISSING = re.compile(r"not[ _]found|no such file|ENOENT|does not exist", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class MemoryUse:
    facts: MemoryEvent
    events: tuple[Event, ...]
    """What to cite. The last is where the outcome shows."""

    @property
    def file(self) -> str:
        """The same for a relative and an absolute path."""
        path = (self.facts.path or "").replace("\\", "/")[-400:]
        match = _MEMORY_FILE.search(path)
        return match[1] if match else path or "memory"


class MemoryUses:
    """Gives each use once, though a source may record it both as a step and as a memory event."""

    def __init__(self) -> None:
        self._step: Step | None = None
        self._inferred: MemoryEvent | None = None

    def read(self, event: MemoryEvent | Step) -> MemoryUse | None:
        if isinstance(event, Step):
            self._step, self._inferred = event, _inferred(event)
            return MemoryUse(self._inferred, event.events) if self._inferred else None
        step, inferred = self._step, self._inferred
        self._step = self._inferred = None
        if step is None or event.call_id != step.output.call_id:
            return MemoryUse(event, (event,))
        # A runtime may call a use successful whose result is an error.
        if inferred and (_outcome(inferred) == _outcome(event) or (step.failed and event.status == "ok")):
            return None
        return MemoryUse(event, step.events)


def _outcome(facts: MemoryEvent) -> tuple[object, ...]:
    return facts.action, facts.status in ("error", "unavailable"), facts.hits == 0


def _inferred(step: Step) -> MemoryEvent | None:
    arguments = step.arguments
    if arguments.path:
        path = path_of(step)[-400:] if "memor" in arguments.path.lower() else ""
        return _file_use(step, path) if path and _MEMORY_FILE.search(path) else None
    if command := arguments.command:
        return _shell_use(step, command) if "memory/" in command or "MEMORY.md" in command else None
    query = arguments.named.get("query") or arguments.named.get("q")
    if not query:
        return _tool_write(step) if "emor" in step.tool else None
    head = step.output.text[:600].strip()
    if not (_MEMORY_TOOL.search(step.tool) or ("memory" in head.lower() and _DOWN.search(head))):
        return None
    if _DOWN.search(head) or step.output.status in ("error", "blocked"):
        return MemoryEvent(action="search", status="unavailable", query=query, text=step.output.text)
    if step.failure:
        return MemoryEvent(action="search", query=query, status="error", text=step.failure)
    return MemoryEvent(action="search", query=query, hits=0 if has_no_hits(step) else None, text=head)


def _tool_write(step: Step) -> MemoryEvent | None:
    """A store that has no files, such as a vector database."""
    verb = f"{step.tool} {argument(step, 'action')}".lower()
    if _FORGETS.search(verb):
        return None if step.failed else MemoryEvent(action="write", replaces=True)
    fact = argument(step, "content", "text", "memory", "fact")
    if not (fact and _STORES.search(verb) and _MEMORY_TOOL.search(step.tool)):
        return None
    return MemoryEvent(action="write", status="error" if step.failed else "ok", text=step.failure or fact)


def _shell_use(step: Step, command: str) -> MemoryEvent | None:
    """Only the plainest commands, whose text is the file's."""
    if step.failed:
        return None
    if (printed := _PRINTED.fullmatch(command)) and _MEMORY_FILE.search(printed[1]):
        return MemoryEvent(action="get", path=printed[1], text=step.output.text)
    if command.startswith(("grep ", "rg ")) and step.arguments.only_displays and not step.output.exit_code:
        return MemoryEvent(action="get", path="the memory folder", text=step.output.text)
    found = _REDIRECTED.match(command)
    if not (found and _MEMORY_FILE.search(found[2])):
        return None
    if "$(" in command or "|" in found[0] or (command.startswith("cat") and "<<" not in command):
        return None
    text = _SHELL_WORDS.sub("", command[: found.start(1)] + command[found.end() :])
    return MemoryEvent(action="write", path=found[2], text=text, replaces=found[1] == ">")


def _content(result: str) -> str:
    """The file's own text, without the envelope or the notes that a tool puts round it."""
    try:
        body = json.loads(result) if result.startswith("{") else None
    except (ValueError, RecursionError):
        return ""
    if isinstance(body, dict):
        return str(body.get("text") or body.get("content") or "")
    return result.partition("<system-reminder>")[0]


def _file_use(step: Step, path: str) -> MemoryEvent | None:
    call, result = step.call, step.output.text
    if not writes(step):
        missing = step.failed or (len(result) < 300 and _MISSING.search(result))
        if argument(step, "pattern", "query") or command_of(step) not in ("", "view"):
            return None
        return MemoryEvent(
            action="get", path=path, status="not_found" if missing else "ok", text=_content(result)
        )
    if step.failure:
        return MemoryEvent(action="write", path=path, status="error", text=step.failure)
    whole = argument(step, "content", "contents", "filetext")
    appends = (
        argument(step, "append") == "True"
        or "append" in f"{call.tool} {argument(step, 'mode')} {result[:200]}".lower()
    )
    return MemoryEvent(
        action="write",
        path=path,
        text=whole or argument(step, "newtext", "newstring", "newstr", "text"),
        replaces=bool(whole) and not appends and call.size is None,
    )
