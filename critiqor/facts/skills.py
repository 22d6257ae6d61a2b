"""Skills being named and read: from skill events, or from the tool calls of a source that has none."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from critiqor.events import Event, Message, SkillEvent
from critiqor.facts.prose import Prose
from critiqor.facts.step import Step
from critiqor.lazy_regex import regex
from critiqor.wording import excerpt

MOST_SKILLS = 1000

_FILE = regex(r"(?<![\w.-])([\w.-]{1,80})/SKILL\.md")
_OPENS = regex(r"skill.?(?:view|read|load|get)|(?:view|read|load|get|use|activate).?skill")
_ASKED_FOR = regex(
    r"\b(?:use|using|run|invoke|try|follow|apply|load|with(?! my)|via) "
    r"(?:(?:the|your|my|our|installed) ){0,2}"
    r"(?:[`\"']?([\w.-]{2,60})[`\"']? skill\b|skill [`\"']?([\w-]{2,60}))|^/skill ([\w-]{2,60})"
)
_NOT_NAMES = frozenset({"right", "best", "new", "same", "appropriate", "relevant", "correct", "whatever"})


@dataclass(frozen=True, slots=True)
class SkillRead:
    """One attempt to read a skill's instructions, given once however many events record it."""

    name: str
    failed: bool
    events: tuple[Event, ...]
    text: str = ""
    """The instructions, or the reason for the failure."""


class Skills:
    """What a session knows of skills. Names are spelled as `Skills.name` spells them."""

    def __init__(self) -> None:
        self.offered: set[str] | None = None
        """Those on offer; None if the source does not say."""
        self.loaded: set[str] = set()
        """Those that have been read."""
        self.known: set[str] = set()
        """Those that were offered, listed in the prompt, asked for or looked for."""
        self.asked: str | None = None
        """The one that the latest request asks for."""
        self.current: SkillRead | None = None
        """The latest read that worked."""

    @staticmethod
    def name(spelling: str) -> str:
        return excerpt(spelling).lower().replace("_", "-")

    def was_loaded_by(self, step: Step) -> bool:
        return self.current is not None and self.current.events[-1] is step.output

    def hear(self, message: Message) -> None:
        if message.role == "user":
            self.asked = _asked_for(message.text)
            self._learn([self.asked] if self.asked else [])
        elif message.role == "system" and "SKILL.md" in message.text:
            self._learn(_FILE.findall(message.text))

    def read_in(self, step: Step) -> SkillRead | None:
        name = _opened_by(step)
        return self._read(name, step.failed, step) if name else None

    def read_recorded(self, event: SkillEvent, step: Step | None) -> SkillRead | None:
        """None for an offer, or if `step`, the call that the event belongs to, has told the same already."""
        if event.action == "offered":
            self.offered = set(map(self.name, event.skills[:MOST_SKILLS]))
            self._learn(self.offered)
        if event.action != "read" or not event.skills:
            return None
        if step is None:
            return self._read(event.skills[0], event.status == "error", event)
        # A runtime may call a read successful whose result is an error.
        failed = event.status == "error" or step.failed
        return (
            None if failed == step.failed and _opened_by(step) else self._read(event.skills[0], failed, step)
        )

    def _read(self, spelling: str, failed: bool, source: Step | SkillEvent) -> SkillRead:
        name = self.name(spelling)
        if isinstance(source, Step):
            read = SkillRead(name, failed, source.events, source.failure or source.text)
        else:
            read = SkillRead(name, failed, (source,))
        self._learn([name])
        if not failed:
            self.current = read
            self.loaded |= {name} & self.known
        return read

    def _learn(self, names: Iterable[str]) -> None:
        self.known.update(map(self.name, islice(names, MOST_SKILLS - len(self.known))))


def _asked_for(request: str) -> str | None:
    if "kill" not in request and "KILL" not in request:
        return None
    text = Prose(request).plain
    for found in _ASKED_FOR.finditer(text):
        name = found[1] or found[2] or found[3]
        is_name = name not in _NOT_NAMES and Prose(name).terms
        if is_name and not text.endswith(("n't ", "not ", "never "), 0, found.start()):
            return Skills.name(name)
    return None


def _opened_by(step: Step) -> str | None:
    for action in step.actions:
        for path in action.paths:
            if path.endswith("/SKILL.md") and (found := _FILE.search(path[-300:])):
                prints = action.program in ("cat", "head", "sed") or not action.words
                return found[1] if prints and action.kind in ("read", "unknown") else None
    if "kill" not in step.tool:
        return None
    named = step.arguments.named
    if "skill" in named and named.keys() <= {"skill", "args"}:
        return named["skill"]
    return named["name"] if named.keys() == {"name"} and _OPENS.search(step.tool.lower()) else None
