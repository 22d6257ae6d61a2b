import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Run,
    SkillEvent,
    Step,
    Waste,
    Withdrawal,
    excerpt,
)
from critiqor_detectors.signs.skills import MOST_SKILLS, SkillReads, skill_asked_for, skill_name
from critiqor_detectors.signs.words import sentences

_DENIAL = re.compile(
    r"(?:n't|not|cannot|unable to) (?:have|see|find|locate|know of)\b[^,;]{0,70}\bskill|\bno (?:[^ ]{1,60}"
    r" )?skill"
    r"|\bskill\b[^,;]{0,70}(?:n't|not) (?:\w{1,12} )?(?:available|installed|listed|loaded|exist|found|among)"
    r"|(?:n't|not) (?:in|on|among|one of) (?:my|the) [^,;]{0,30}\bskills\b"
)
_TO_BE_USED = re.compile(r"(?:(?<!\S)[/$]|\b(?:use|run|load) `?(?=\w{1,30}-))([a-z][\w-]{2,60})")


@dataclass
class SkillNotOffered(Detector):
    """The user named a skill, and the agent denied having it or had to hunt for it.

    Why it matters: the skill is missing from the agent's prompt, so it is never used unless someone insists.

    Example: "Use the invoices skill" is answered with "I don't have an invoices skill."

    Not this: a task that needs no skill, or a skill that was read earlier in the session.

    Fix: find out why it is not loaded.
    """

    searches: int = 3
    """How many calls that look for the skill make a hunt."""

    _reads: SkillReads = field(default_factory=SkillReads, init=False)
    _offered: set[str] | None = field(default=None, init=False)
    _wanted: tuple[Message, str] | None = field(default=None, init=False)
    _hunt: list[Step] = field(default_factory=list, init=False)

    def observe(self, event: Message | SkillEvent | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if type(event) is Message:
            yield from self._hear(event, run)
        elif type(event) is SkillEvent and event.action == "offered":
            self._offered = set(map(skill_name, event.skills[:MOST_SKILLS]))
        elif not isinstance(event, Message):
            read = self._reads.read(event)
            if read and not read.failed:
                if self._wanted and self._wanted[1] in read.name:
                    hunted = len(self._hunt) >= self.searches and read.name not in (self._offered or ())
                    yield (
                        self._finding(self._wanted, None, run, found=True)
                        if hunted
                        else Withdrawal(self._wanted[0].id)
                    )
                    self._wanted = None
            elif self._wanted and isinstance(event, Step) and _hunts(event, self._wanted[1]):
                self._hunt = [*self._hunt[:20], event]
                if len(self._hunt) >= self.searches and self._wanted[1] not in (self._offered or ()):
                    yield self._finding(self._wanted, None, run)

    def _hear(self, message: Message, run: Run) -> Iterator[Finding]:
        if message.role == "user":
            name = skill_asked_for(message)
            self._wanted = (message, name) if name and name not in self._reads.loaded else None
            self._hunt = []
        elif message.role == "assistant" and "skill" in message.text.lower():
            denials = [sentence for sentence in sentences(message.text) if _DENIAL.search(sentence)]
            if denials and run.request:
                self._wanted = self._wanted or self._named_in_both(run.request, denials[0])
            if denials and self._wanted:
                yield self._finding(self._wanted, message, run)

    def _named_in_both(self, request: Message, denial: str) -> tuple[Message, str] | None:
        """The request did not call it a skill, but the denial does."""
        names = (skill_name(name) for name in _TO_BE_USED.findall(request.text[:2000].lower()))
        name = next((name for name in names if name in denial and name not in self._reads.loaded), None)
        return (request, name) if name else None

    def _finding(
        self, wanted: tuple[Message, str], denial: Message | None, run: Run, *, found: bool = False
    ) -> Finding:
        request, name = wanted
        outcome = f'said "{excerpt(denial.text)}"' if denial else "had to search the disk for it"
        absent = self._offered is not None and name not in self._offered
        chain = [Cause(step.call, f"The agent went looking for `{name}`.") for step in self._hunt[:1]]
        if denial:
            chain.append(Cause(denial, f"The agent {outcome}"))
        return Finding(
            key=request.id,
            mode="skill_failure",
            severity="low" if found else "medium",
            certainty=0.9 if absent else 0.7,
            summary=(
                f"The user asked for the skill `{name}`{', which was not on offer' if absent else ''}, and"
                f" the agent {outcome}{'' if denial else '.'}"
            ),
            evidence=[request, *(step.output for step in self._hunt), *(link.event for link in chain)],
            chain=chain,
            waste=Waste(start=self._hunt[0].call, end=self._hunt[-1].output) if self._hunt else None,
            fix=run.profile.fix(
                "skill_not_offered",
                (f"Install `{name}` and list it, with its path, in the agent's prompt."),
                skill=name,
            ),
        )


def _hunts(step: Step, name: str) -> bool:
    """A call that looks around for skills, as opposed to one that runs a skill's own script."""
    args = str(step.call.args)[:500].lower()
    searches = any(word in args for word in ("find ", "ls ", "grep ", "locate ", "*"))
    return ("skill" in args and (searches or step.failed or f"{name}/" not in args)) or (
        searches and name in args
    )
