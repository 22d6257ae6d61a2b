from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Run,
    Series,
    Severity,
    SkillRead,
    Skills,
    Step,
    Withdrawal,
    counted,
)
from critiqor_detectors.skills.tools import is_unknown_tool


@dataclass
class SkillAsTool(Detector):
    """The agent calls a skill as if it were a tool.

    Why it matters: a skill is a file of instructions, so the call can never work, yet models repeat it.

    Example: a call to `weather` returns "Tool weather not found", five times.

    Not this: one miss, after which the agent reads the skill and follows it.

    Fix: say in the skill's description which real tool to use.

    Instruction: A skill is not a tool. Read its instructions, then call the tools that they name.
    """

    misses: int = 3
    """How many such calls are high, or stay on record after the agent recovers."""

    _name: str = field(default="", init=False)
    _calls: Series[Step] = field(default_factory=Series, init=False)

    def observe(self, event: SkillRead | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        calls = self._calls
        if isinstance(event, Step) and run.skills.known and is_unknown_tool(event):
            # A dispatching tool carries the name as an argument.
            names = map(Skills.name, (event.tool, event.arguments.first(("id", "name", "tool")) or ""))
            if name := next((name for name in names if name in run.skills.known), None):
                if name != self._name:
                    self._name = name
                    calls.clear()
                calls.add(event)
                yield self._finding("high" if calls.count >= self.misses else "medium", run)
        elif calls and not event.failed and self._name in run.skills.loaded:
            yield self._finding("low", run) if calls.count >= self.misses else Withdrawal(calls.key)
            calls.clear()

    def _finding(self, severity: Severity, run: Run) -> Finding:
        name, calls = self._name, self._calls
        return Finding(
            key=calls.key,
            mode="skill_failure",
            severity=severity,
            summary=f"The agent called the skill `{name}` as a tool {counted(calls.count, 'time')}, "
            "and there is no such tool.",
            evidence=calls.events,
            chain=[Cause(calls.first.call, f"The agent took the skill `{name}` for a tool.")],
            waste=calls.waste,
            fix=f"Say in the description of `{name}` that the agent must read its SKILL.md, and which real "
            "tool to use. " + run.profile.fix("skill_as_tool", "List the real tools in such an error."),
        )
