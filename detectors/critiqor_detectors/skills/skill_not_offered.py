from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Run,
    Series,
    Severity,
    SkillRead,
    Skills,
    Step,
    Withdrawal,
    excerpt,
    regex,
)

_DENIAL = regex(
    r"(?:n't|not|cannot|unable to) (?:have|see|find|locate|know of)\b[^,;]{0,70}\bskill|\bno (?:[^ ]{1,60}"
    r" )?skill"
    r"|\bskill\b[^,;]{0,70}(?:n't|not) (?:\w{1,12} )?(?:available|installed|listed|loaded|exist|found|among)"
    r"|(?:n't|not) (?:in|on|among|one of) (?:my|the) [^,;]{0,30}\bskills\b"
)
_TO_BE_USED = regex(r"(?:(?<!\S)[/$]|\b(?:use|run|load) `?(?=\w{1,30}-))([a-z][\w-]{2,60})")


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

    _wanted: str | None = field(default=None, init=False)
    _hunt: Series[Step] = field(default_factory=Series, init=False)

    def observe(self, event: Message | SkillRead | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        skills, wanted = run.skills, self._wanted
        if event is run.request:
            self._wanted = None if skills.asked in skills.loaded else skills.asked
            if self._hunt:
                self._hunt.clear()
        elif event is run.turn.last_words and "skill" in run.turn.said.plain:
            denial = next(filter(_DENIAL.search, run.turn.said.spoken.splitlines()), "")
            # The request may not call it a skill, while the denial does.
            names = (Skills.name(name) for name in _TO_BE_USED.findall(run.turn.asked.plain))
            self._wanted = wanted or next((n for n in names if n in denial and n not in skills.loaded), None)
            if denial and self._wanted:
                yield self._finding("medium", run, event)
        elif wanted and isinstance(event, SkillRead) and not event.failed and wanted in event.name:
            was_hunted = self._hunt.count >= self.searches and event.name not in (skills.offered or ())
            yield self._finding("low", run) if was_hunted else Withdrawal(run.turn.key)
            self._wanted = None
        elif wanted and isinstance(event, Step) and not skills.was_loaded_by(event) and _hunts(event, wanted):
            self._hunt.add(event)
            if self._hunt.count >= self.searches and wanted not in (skills.offered or ()):
                yield self._finding("medium", run)

    def _finding(self, severity: Severity, run: Run, denial: Message | None = None) -> Finding:
        name, hunt, offered = self._wanted, self._hunt, run.skills.offered
        outcome = f'said "{excerpt(denial.text)}"' if denial else "had to search the disk for it."
        absent = ", which was not on offer" if offered is not None and name not in offered else ""
        chain = [Cause(hunt.first.call, f"The agent went looking for `{name}`.")] if hunt else []
        chain += [Cause(denial, f"The agent {outcome}")] if denial else []
        return Finding(
            key=run.turn.key,
            mode="skill_failure",
            severity=severity,
            certainty=0.9 if absent else 0.7,
            summary=f"The user asked for the skill `{name}`{absent}, and the agent {outcome}",
            evidence=[event for event in (run.request, *hunt.events, denial) if event],
            chain=chain,
            waste=hunt.waste if hunt else None,
            fix=run.profile.fix(
                "skill_not_offered", f"Install `{name}` and list it in the prompt.", skill=name
            ),
        )


def _hunts(step: Step, name: str) -> bool:
    """A call that looks around for skills, as opposed to one that runs a skill's own script."""
    text = step.subject.lower()
    searches = "search" in step.kinds or any(action.program in ("ls", "locate") for action in step.actions)
    return (searches and name in text) or (
        "skill" in text and (searches or step.failed or f"{name}/" not in text)
    )
