import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Run,
    SkillEvent,
    Step,
    Trail,
    Withdrawal,
)
from critiqor_detectors.signs.calls import command_of
from critiqor_detectors.signs.skills import SkillRead, SkillReads
from critiqor_detectors.signs.turns import is_answer

_SETTING = r"\b([A-Z][A-Z0-9]{1,30}(?:_[A-Z0-9]{1,30}){1,5})\b"
_MISSING = {
    "program": re.compile(
        r"command not found: ([\w.+-]{1,60})|(?<![\w.+-])([\w.+-]{1,60}): (?:command )?not found(?!: )"
        r"|spawn ([\w.+-]{1,60}) ENOENT|'([\w.+-]{1,60})' is not recognized as|env: .?([\w.+-]{1,60}).?: No"
        r" such file"
    ),
    "module": re.compile(r"(?:No module named|Cannot find (?:module|package)) '?([\w@][\w./-]{0,60})"),
    "file": re.compile(
        r"skills/[\w.-]{1,80}/([\w./-]{1,80}\.(?:py|sh|m?js|ts))\W{1,4}(?:Errno 2. )?No such file"
    ),
    "permission to run": re.compile(r"sh: (?:\w{0,4} ?\d{1,4}: )?([\w./~-]{1,120}): Permission denied"),
    "setting": re.compile(
        rf"{_SETTING}[^\n]{{0,40}}(?i:not set|unset|required|missing|must be set|not defined|not configured)"
        rf"|(?i:missing|\bset |export |requires |no |KeyError)[^\n]{{0,40}}?{_SETTING}"
    ),
}
_SETS_UP = re.compile(r"\b(?:install|which|command -v|echo|printenv|ls|find|whereis|type)\b")
FIRST_STEPS = 3


@dataclass
class _Need:
    skill: SkillRead
    kind: str
    name: str
    step: Step
    documented: bool
    failures: Trail = field(default_factory=Trail)
    worked_since: bool = False


@dataclass
class MissingPrerequisite(Detector):
    """A skill was loaded, and its command failed for want of a program, module, script or setting.

    Why it matters: the skill cannot work on this machine, however often the agent tries it.

    Example: the skill says to run `gh`, and the shell answers "gh: command not found".

    Not this: a check for the prerequisite followed by set-up and success, or an unrelated program that the
    agent does without.

    Fix: install it where the agent's commands run.
    """

    _reads: SkillReads = field(default_factory=SkillReads, init=False)
    _skill: SkillRead | None = field(default=None, init=False)
    _steps_since: int = field(default=0, init=False)
    _need: _Need | None = field(default=None, init=False)

    def observe(self, event: Message | SkillEvent | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if type(event) is Message:
            if event.role == "user":
                self._steps_since = FIRST_STEPS
            elif self._need and is_answer(event) and not self._need.worked_since:
                self._need.worked_since = True
                yield replace(
                    _finding(self._need, run), severity="high" if self._need.documented else "medium"
                )
        elif not isinstance(event, Message) and (read := self._reads.read(event)):
            if not read.failed:
                self._skill, self._steps_since = read, 0
        elif self._skill and isinstance(event, Step):
            self._steps_since += 1
            yield from self._follow(self._skill, event, run)

    def _follow(self, skill: SkillRead, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if not step.failed:
            if self._need and _is_met(self._need, step):
                yield Withdrawal(self._need.step.output.id)
                self._need = None
            elif self._need:
                self._need.worked_since = True
            return
        kind, name = _what_is_missing(step.output.text)
        if not name:
            return
        documented = bool(re.search(rf"\b{re.escape(name)}\b", skill.text)) or skill.name in command_of(step)
        if not documented and self._steps_since > FIRST_STEPS:
            return
        if self._need is None or self._need.name != name:
            if self._need and not self._need.documented:
                yield Withdrawal(self._need.step.output.id)
            self._need = _Need(skill, kind, name, step, documented)
        self._need.failures.add(*step.events)
        yield _finding(self._need, run)


def _what_is_missing(result: str) -> tuple[str, str]:
    text = result if len(result) < 1200 else f"{result[:600]}\n{result[-600:]}"
    for kind, pattern in _MISSING.items():
        if (match := pattern.search(text)) and (name := match[match.lastindex or 0]).lower() not in (
            "error",
            "404",
        ):
            return kind, name
    return "", ""


def _is_met(need: _Need, step: Step) -> bool:
    """Whether this successful step did what the failed one could not."""
    if step.call_key == need.step.call_key:
        return True
    parts = re.split(r"&&|;", command_of(step)[:2000])
    work = " ".join(part for part in parts if not _SETS_UP.search(part))
    if not work or _SETS_UP.search(parts[-1]):
        return False
    failed = [word for word in command_of(need.step)[:2000].split() if "=" not in word]
    return not need.documented or need.name in work or bool(failed and failed[0] in work)


def _finding(need: _Need, run: Run) -> Finding:
    skill, name = need.skill.name, need.name
    if need.kind == "setting":
        fix = run.profile.fix(
            "missing_setting",
            f"Set {name} in the environment of the agent's commands.",
            name=name,
            skill=skill,
        )
    elif need.kind == "file":
        fix = f"Install `{skill}` again with all its files, or correct the path of `{name}` in it."
    elif need.kind == "permission to run":
        fix = f"Run `chmod +x` on `{name}`, or have `{skill}` call it through its interpreter."
    else:
        fix = run.profile.fix(
            "missing_program", f"Install `{name}` where the agent's commands run.", name=name
        )
    return Finding(
        key=need.step.output.id,
        mode="skill_failure",
        severity="medium",
        certainty=1 if need.documented else 0.7,
        summary=f"A command run for the skill `{skill}` failed because the {need.kind} `{name}` is missing.",
        evidence=[*need.failures, need.skill.events[-1]],
        chain=[
            Cause(
                need.step.output,
                f'Following `{skill}`, `{need.step.tool}` failed with "{need.step.failure}".',
            )
        ],
        tool=need.step.tool,
        fix=fix,
    )
