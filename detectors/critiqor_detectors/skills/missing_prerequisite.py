import re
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
    Step,
    Withdrawal,
    regex,
)

FIRST_STEPS = 3

_SETTING = r"\b([A-Z][A-Z0-9]{1,30}(?:_[A-Z0-9]{1,30}){1,5})\b"
_MISSING = {
    "program": regex(
        r"command not found: ([\w.+-]{1,60})|(?<![\w.+-])([\w.+-]{1,60}): (?:command )?not found(?!: )"
        r"|spawn ([\w.+-]{1,60}) ENOENT|'([\w.+-]{1,60})' is not recognized as|env: .?([\w.+-]{1,60}).?: No"
        r" such file"
    ),
    "module": regex(r"(?:No module named|Cannot find (?:module|package)) '?([\w@][\w./-]{0,60})"),
    "file": regex(r"skills/[\w.-]{1,80}/([\w./-]{1,80}\.(?:py|sh|m?js|ts))\W{1,4}(?:Errno 2. )?No such file"),
    "permission to run": regex(r"sh: (?:\w{0,4} ?\d{1,4}: )?([\w./~-]{1,120}): Permission denied"),
    "setting": regex(
        rf"{_SETTING}[^\n]{{0,40}}(?i:not set|unset|required|missing|must be set|not defined|not configured)"
        rf"|(?i:missing|\bset |export |requires |no |KeyError)[^\n]{{0,40}}?{_SETTING}"
    ),
}
_SETS_UP = regex(r"\b(?:install|which|command -v|echo|printenv|ls|find|whereis|type)\b")


@dataclass
class _Need:
    skill: SkillRead
    kind: str
    name: str
    documented: bool
    failures: Series[Step] = field(default_factory=Series)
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

    _need: _Need | None = field(default=None, init=False)

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        skill, need = run.skills.current, self._need
        if skill is None or (isinstance(event, Step) and run.skills.was_loaded_by(event)):
            return
        if isinstance(event, Message):
            if need and event is run.turn.reply and not need.worked_since:
                need.worked_since = True
                yield _finding(need, "high" if need.documented else "medium", run)
        elif event.failed:
            yield from self._failure(skill, event, run)
        elif need and _is_met(need, event):
            self._need = None
            yield Withdrawal(need.failures.key)
        elif need:
            need.worked_since = True

    def _failure(self, skill: SkillRead, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        kind, name = _what_is_missing(step.text)
        if not name:
            return
        documented = skill.name in step.subject or bool(re.search(rf"\b{re.escape(name)}\b", skill.text))
        loaded_at = skill.events[-1].seq
        is_early = sum(other.call.seq > loaded_at for other in run.turn.steps) <= FIRST_STEPS
        if not (documented or (is_early and loaded_at > (run.request.seq if run.request else 0))):
            return
        if self._need is None or self._need.name != name:
            if self._need and not self._need.documented:
                yield Withdrawal(self._need.failures.key)
            self._need = _Need(skill, kind, name, documented)
        self._need.failures.add(step)
        yield _finding(self._need, "medium", run)


def _what_is_missing(result: str) -> tuple[str, str]:
    text = result if len(result) < 1200 else f"{result[:600]}\n{result[-600:]}"
    matches = ((kind, pattern.search(text)) for kind, pattern in _MISSING.items())
    named = ((kind, found[found.lastindex or 0]) for kind, found in matches if found)
    return next(((kind, name) for kind, name in named if name.lower() not in ("error", "404")), ("", ""))


def _is_met(need: _Need, step: Step) -> bool:
    """Whether this successful step did what the failed one could not."""
    failed = need.failures.first
    work = [
        action for action in step.actions if action.words and not _SETS_UP.search(" ".join(action.words[:4]))
    ]
    if not work or work[-1] is not step.actions[-1]:
        return step.call_key == failed.call_key
    names = {need.name, *(action.program for action in failed.actions[:1] if action.words)}
    return not need.documented or any(name in " ".join(action.words) for name in names for action in work)


def _finding(need: _Need, severity: Severity, run: Run) -> Finding:
    skill, name, step = need.skill.name, need.name, need.failures.first
    if need.kind == "setting":
        fix = run.profile.fix("missing_setting", f"Set {name} where commands run.", name=name, skill=skill)
    elif need.kind == "file":
        fix = f"Install `{skill}` again with all its files, or correct the path of `{name}` in it."
    elif need.kind == "permission to run":
        fix = f"Run `chmod +x` on `{name}`, or have `{skill}` call it through its interpreter."
    else:
        fix = run.profile.fix("missing_program", f"Install `{name}` where commands run.", name=name)
    return Finding(
        key=need.failures.key,
        mode="skill_failure",
        severity=severity,
        certainty=1 if need.documented else 0.7,
        summary=f"A command run for the skill `{skill}` failed because the {need.kind} `{name}` is missing.",
        evidence=[*need.failures.events, need.skill.events[-1]],
        chain=[Cause(step.output, f'Following `{skill}`, `{step.tool}` failed with "{step.failure}".')],
        tool=step.tool,
        fix=fix,
    )
