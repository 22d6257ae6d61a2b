from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Run,
    Severity,
    SkillEvent,
    Step,
    Trail,
    Waste,
    Withdrawal,
    counted,
)
from critiqor_detectors.signs.calls import argument
from critiqor_detectors.signs.skills import (
    MOST_SKILLS,
    SKILL_FILE,
    SkillReads,
    is_unknown_tool,
    skill_asked_for,
    skill_name,
)


@dataclass
class SkillAsTool(Detector):
    """The agent calls a skill as if it were a tool.

    Why it matters: a skill is a file of instructions, so the call can never work, yet models repeat it.

    Example: a call to `weather` returns "Tool weather not found", five times.

    Not this: one miss, after which the agent reads the skill and follows it.

    Fix: say in the skill's description which real tool to use.
    """

    misses: int = 3
    """How many such calls are high, or stay on record after the agent recovers."""

    _reads: SkillReads = field(default_factory=SkillReads, init=False)
    _skills: set[str] = field(default_factory=set, init=False)
    _name: str = field(default="", init=False)
    _calls: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _was_read: bool = field(default=False, init=False)

    def observe(self, event: Message | SkillEvent | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if type(event) is Message:
            if event.role == "user" and (asked := skill_asked_for(event)):
                self._learn([asked])
            elif event.role == "system" and "SKILL.md" in event.text:
                self._learn(SKILL_FILE.findall(event.text))
        elif type(event) is SkillEvent and event.action == "offered":
            self._learn(event.skills)
        elif not isinstance(event, Message) and (read := self._reads.read(event)):
            self._learn([read.name])
            if self._count and read.name == self._name and not read.failed:
                yield self._recovery(run)
        elif self._skills and isinstance(event, Step):
            yield from self._follow(event, run)

    def _learn(self, names: list[str]) -> None:
        self._skills.update(map(skill_name, names[: MOST_SKILLS - len(self._skills)]))

    def _follow(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if not is_unknown_tool(step):
            if self._count and self._was_read and not step.failed:
                yield self._recovery(run)
            return
        # A dispatching tool carries the name as an argument.
        names = (skill_name(step.tool), skill_name(argument(step, "id", "name", "tool")))
        if name := next((name for name in names if name in self._skills), None):
            if name != self._name or not self._count:
                self._name, self._calls, self._count = name, Trail(), 0
                self._was_read = name in self._reads.loaded
            self._calls.add(*step.events)
            self._count += 1
            yield self._finding("high" if self._count >= self.misses else "medium", run)

    def _recovery(self, run: Run) -> Finding | Withdrawal:
        report = self._finding("low", run) if self._count >= self.misses else Withdrawal(self._calls[0].id)
        self._count = 0
        return report

    def _finding(self, severity: Severity, run: Run) -> Finding:
        name, first = self._name, self._calls[0]
        return Finding(
            key=first.id,
            mode="skill_failure",
            severity=severity,
            summary=(
                f"The agent called the skill `{name}` as a tool {counted(self._count, 'time')}, and there is"
                " no such tool."
            ),
            evidence=self._calls,
            chain=[
                Cause(first, f"The agent took the skill `{name}` for a tool."),
                Cause(self._calls[-1], "No such tool was found."),
            ],
            waste=Waste(start=first, end=self._calls[-1]),
            fix=(
                f"Say in the description of `{name}` that the agent must read its SKILL.md, and which real"
                " tool to use. "
            )
            + run.profile.fix("skill_as_tool", ("List the real tools in the error for an unknown one.")),
        )
