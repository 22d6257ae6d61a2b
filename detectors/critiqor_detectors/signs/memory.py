"""Uses of long-term memory: from memory events, or from the tool calls of a source that has none."""

import json
import re
from dataclasses import dataclass

from critiqor.detector import Event, MemoryEvent, Step
from critiqor_detectors.signs.calls import argument, command_of, path_of, writes

_MEMORY_FILE = re.compile(r"(?:^|/)(MEMORY\.md|(?<!docs/)memor(?:y|ies)/[^/]{1,200}\.(?:md|txt))$")
_MEMORY_TOOL = re.compile(r"memor(?:y|ies)(?!.?(?:usage|stat|metric))|recall", re.IGNORECASE)
_DOWN = re.compile(
    r'"(?:disabled|unavailable|timedOut)": ?true|"status": ?"(?:error|unavailable|disabled)"'
    r"|^\W{0,3}(?:error: )?(?:memory|recall|search|embedding)[\w ]{0,30}(?:unavailable|disabled|timed"
    r" out|failed)",
    re.IGNORECASE,
)
_NO_HITS = re.compile(
    r'"(?:results|hits|memories|matches)": ?\[\s{0,9}\]|^\[\]$|^no (?:\w{1,20}'
    r" )?(?:results|match|memories|hits)",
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
    query = arguments.named.get("query") or arguments.named.get("q")
    if not query:
        return None
    head = step.output.text[:600].strip()
    if not (_MEMORY_TOOL.search(step.tool) or ("memory" in head.lower() and _DOWN.search(head))):
        return None
    if _DOWN.search(head) or step.output.status in ("error", "blocked"):
        return MemoryEvent(action="search", status="unavailable", query=query, text=step.output.text)
    if step.failure:
        return MemoryEvent(action="search", query=query, status="error", text=step.failure)
    return MemoryEvent(action="search", query=query, hits=0 if _NO_HITS.search(head) else None, text=head)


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
