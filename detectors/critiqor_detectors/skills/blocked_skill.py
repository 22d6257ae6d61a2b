import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, SkillEvent, Step, Withdrawal, excerpt
from critiqor_detectors.signs.skills import SkillReads, is_unknown_tool, skill_asked_for, skill_name
from critiqor_detectors.signs.turns import is_answer
from critiqor_detectors.signs.words import plain

_POLICY = re.compile(
    r"(?:denied|blocked|disabled|not allowed|not"
    r" permitted|forbidden)[^\n]{0,60}(?:policy|allowlist|security|profile|sandbox)"
    r"|allowlist miss|(?:exec|tool|run)[ _](?:is )?(?:denied|disabled|not allowed)|approval[ -](?:timed"
    r" out|timeout|expired)"
    r"|permission to use \w{1,60} .{0,200}denied"
)
_INTENDED = re.compile(
    r"user[ -](?:denied|rejected|declined|doesn't want)|(?:denied|rejected) by (?:the"
    r" )?user|critiqor|\bloop|pending"
)
_FORBIDS = re.compile(r"(?:don't|do not|never|without) (?:actually )?(?:run|execut)")
_LACKS_TOOL = re.compile(
    r"(?:n't|not) have (?:access to |permission to use )?(?:the |an? |any"
    r" )?`?(?:exec|shell|bash|read|terminal|command execution)\b"
    r"|\b(?:exec|shell|bash|read)`? (?:tool|access) (?:is|was)(?:n't| not| un| dis)"
)
_APOLOGY = re.compile(r"sorry|unable|can't|cannot|couldn't|could not|not able|blocked|denied|not allowed")


@dataclass
class BlockedSkill(Detector):
    """A skill needs a tool that policy denies or that the agent was not given.

    Why it matters: the turn ends with an apology and counts as a success, so a scheduled job can do nothing
    for weeks.

    Example: the agent reads a skill, its command is refused with "exec denied: allowlist miss", and it
    apologises.

    Not this: an approval that is pending and then granted, or a refusal that the user intended.

    Fix: allow what the skill needs and no more.
    """

    _reads: SkillReads = field(default_factory=SkillReads, init=False)
    _skill: str | None = field(default=None, init=False)
    _refused: Step | None = field(default=None, init=False)
    _worked_since: bool = field(default=False, init=False)
    _reported: Step | None = field(default=None, init=False)

    def observe(self, event: Message | SkillEvent | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if type(event) is Message:
            if event.role == "user":
                self._skill, self._refused = skill_asked_for(event), None
            elif self._skill and is_answer(event):
                yield from self._conclude(self._skill, event, run)
        elif not isinstance(event, Message) and (read := self._reads.read(event)) and not read.failed:
            self._skill = read.name
        elif isinstance(event, Step) and (self._skill or self._reported):
            yield from self._follow(event)

    def _follow(self, step: Step) -> Iterator[Withdrawal]:
        if _is_refusal(step) and skill_name(step.tool) != self._skill:
            self._refused, self._worked_since = self._refused or step, False
        elif not step.failed:
            self._worked_since = True
            if self._refused and self._refused.tool == step.tool:
                self._refused = None
            if self._reported and self._reported.call_key == step.call_key:
                yield Withdrawal(self._reported.output.id)
                self._reported = None

    def _conclude(self, skill: str, reply: Message, run: Run) -> Iterator[Finding]:
        refused, self._refused, text = self._refused, None, plain(reply.text)
        if run.request and _FORBIDS.search(plain(run.request.text)):
            return
        if refused and (not self._worked_since or _APOLOGY.search(text)):
            self._reported = refused
            reason = refused.failure or excerpt(refused.output.text, 100)
            cause = Cause(refused.output, f"`{refused.tool}` was refused ({reason})")
        elif _LACKS_TOOL.search(text):
            refused, cause = None, Cause(reply, f'The agent lacked a tool ("{excerpt(reply.text, 100)}")')
        else:
            return
        needed = f"`{refused.tool}`" if refused else "the tool"
        yield Finding(
            key=cause.event.id,
            mode="skill_failure",
            severity="high" if refused and not self._worked_since else "medium",
            certainty=0.9 if refused else 0.7,
            summary=f"{cause.text}, so the turn ended without the skill `{skill}` doing its work.",
            evidence=[*(refused.events if refused else ()), reply],
            chain=[
                Cause(cause.event, f"{cause.text}."),
                *([Cause(reply, "The turn ended there.")] if refused else []),
            ],
            tool=refused.tool if refused else None,
            fix=f"Allow {needed} for what `{skill}` runs, and no more. "
            + run.profile.fix("blocked_skill", ("Review the agent's tool list and its policy.")),
        )


def _is_refusal(step: Step) -> bool:
    if not (step.failed or is_unknown_tool(step)):
        return False
    text = plain(step.output.text[:400])
    refused = step.output.status == "blocked" or is_unknown_tool(step) or _POLICY.search(text)
    return bool(refused) and not _INTENDED.search(text)
