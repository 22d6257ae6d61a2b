"""Skills being named and read: from skill events, or from the tool calls of a source that has none."""

import re
from dataclasses import dataclass

from critiqor.detector import Event, Message, SkillEvent, Step, excerpt
from critiqor_detectors.signs.calls import writes
from critiqor_detectors.signs.words import COMMON_WORDS, plain

MOST_SKILLS = 1000
SKILL_FILE = re.compile(r"(?<![\w.-])([\w.-]{1,80})/SKILL\.md")
_PRINTS_A_FILE = ("cat ", "head ", "sed ", "type ")
_OPENS = re.compile(r"skill.?(?:view|read|load|get)|(?:view|read|load|get|use|activate).?skill")
_ASKED_FOR = re.compile(
    r"\b(?:use|using|run|invoke|try|follow|apply|load|with(?! my)|via) "
    r"(?:(?:the|your|my|our|installed) ){0,2}"
    r"(?:[`\"']?([\w.-]{2,60})[`\"']? skill\b|skill [`\"']?([\w-]{2,60}))|^/skill ([\w-]{2,60})"
)
_NOT_NAMES = COMMON_WORDS | {"right", "best", "new", "same", "appropriate", "relevant", "correct", "whatever"}
_UNKNOWN_TOOL = re.compile(
    r"tool [`\"']?[\w.:-]{1,80}[`\"']? (?:was |is )?(?:not found|not available|does not exist)"
    r"|unknown tool|no such tool|tool not found|not a valid tool",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class SkillRead:
    name: str
    failed: bool
    events: tuple[Event, ...]
    text: str = ""
    """The instructions, or the reason for the failure."""


class SkillReads:
    """Gives each read once, though a source may record it both as a step and as a skill event."""

    def __init__(self) -> None:
        self.loaded: set[str] = set()
        """The skills that have been read without failure."""
        self._step: Step | None = None
        self._inferred: SkillRead | None = None

    def read(self, event: SkillEvent | Step) -> SkillRead | None:
        read = self._recognise(event)
        if read and not read.failed and len(self.loaded) < MOST_SKILLS:
            self.loaded.add(read.name)
        return read

    def _recognise(self, event: SkillEvent | Step) -> SkillRead | None:
        if isinstance(event, Step):
            self._step, self._inferred = event, _inferred(event)
            return self._inferred
        if event.action != "read" or not event.skills:
            return None
        name, failed = skill_name(event.skills[0]), event.status == "error"
        if self._step is None or event.call_id != self._step.output.call_id:
            return SkillRead(name, failed, (event,))
        # A runtime may call a read successful whose result is an error.
        failed = failed or self._step.failed
        if self._inferred and self._inferred.failed == failed:
            return None
        return SkillRead(name, failed, self._step.events, self._step.failure or self._step.output.text)


def skill_name(spelling: str) -> str:
    return excerpt(spelling).lower().replace("_", "-")


def skill_asked_for(request: Message) -> str | None:
    text = plain(request.text)
    if "skill" not in text:
        return None
    for match in _ASKED_FOR.finditer(text):
        name = match[1] or match[2] or match[3]
        if name not in _NOT_NAMES and not text.endswith(("n't ", "not ", "never "), 0, match.start()):
            return skill_name(name)
    return None


def is_unknown_tool(step: Step) -> bool:
    text = step.output.text
    return len(text) < 2000 and "ool" in text and bool(_UNKNOWN_TOOL.search(text, 0, 160))


def _inferred(step: Step) -> SkillRead | None:
    arguments, name = step.arguments, None
    target = arguments.path or arguments.command or ""
    if "SKILL.md" in target:
        reads = (
            not writes(step) if arguments.path else target.startswith(_PRINTS_A_FILE) and ">" not in target
        )
        match = SKILL_FILE.search(target[-300:].replace("\\", "/"))
        name = match[1] if match and reads else None
    elif "skill" in arguments.named and arguments.named.keys() <= {"skill", "args"}:
        name = arguments.named["skill"] if "skill" in step.tool.lower() else None
    elif "kill" in step.tool and arguments.named.keys() == {"name"} and _OPENS.search(step.tool.lower()):
        name = arguments.named["name"]
    if not name:
        return None
    return SkillRead(skill_name(name), step.failed, step.events, step.failure or step.output.text)
