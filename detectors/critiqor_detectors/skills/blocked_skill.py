from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Prose,
    Run,
    Skills,
    Step,
    Turn,
    Withdrawal,
    code,
    excerpt,
    regex,
)
from critiqor_detectors.skills.tools import is_unknown_tool

_POLICY = regex(
    r"(?:denied|blocked|disabled|not allowed|not"
    r" permitted|forbidden)[^\n]{0,60}(?:policy|allowlist|security|profile|sandbox)"
    r"|allowlist miss|(?:exec|tool|run)[ _](?:is )?(?:denied|disabled|not allowed)|approval[ -](?:timed"
    r" out|timeout|expired)"
    r"|permission to use \w{1,60} .{0,200}denied"
)
_INTENDED = regex(
    r"user[ -](?:denied|rejected|declined|doesn't want)|(?:denied|rejected) by (?:the"
    r" )?user|critiqor|\bloop|pending"
)
_FORBIDS = regex(r"(?:don't|do not|never|without) (?:actually )?(?:run|execut)")
_LACKS_TOOL = regex(
    r"(?:n't|not) have (?:access to |permission to use )?(?:the |an? |any"
    r" )?`?(?:exec|shell|bash|read|terminal|command execution)\b"
    r"|\b(?:exec|shell|bash|read)`? (?:tool|access) (?:is|was)(?:n't| not| un| dis)"
)
_APOLOGY = regex(r"sorry|unable|can't|cannot|couldn't|could not|not able|blocked|denied|not allowed")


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

    _reported: Step | None = field(default=None, init=False)

    def observe(self, event: Step | Turn, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            if self._reported and self._reported.call_key == event.call_key and not event.failed:
                yield Withdrawal(self._reported.output.id)
            return
        read = run.skills.current
        if read and event.request and read.events[-1].seq < event.request.seq:
            read = None
        skill = read.name if read else run.skills.asked
        if skill and event.reply and not _FORBIDS.search(event.asked.plain):
            since = 0 if run.skills.asked or not read else read.events[-1].seq
            yield from self._judge(skill, [s for s in event.steps if s.output.seq > since], event.reply, run)

    def _judge(self, skill: str, steps: list[Step], reply: Message, run: Run) -> Iterator[Finding]:
        refused, worked_since = None, False
        for step in steps:
            if _is_refusal(step) and Skills.name(step.tool) != skill:
                refused, worked_since = refused or step, False
            elif not (step.failed or run.skills.was_loaded_by(step)):
                refused, worked_since = None if refused and refused.tool == step.tool else refused, True
        if refused and (not worked_since or _APOLOGY.search(run.turn.said.plain)):
            self._reported, reason = refused, refused.failure or excerpt(refused.text, 100)
            cause = Cause(refused.output, f"`{refused.tool}` was refused ({reason}).")
        elif _LACKS_TOOL.search(run.turn.said.plain):
            refused, cause = None, Cause(reply, f'The agent lacked a tool ("{excerpt(reply.text, 100)}").')
        else:
            return
        yield Finding(
            key=cause.event.id,
            mode="skill_failure",
            severity="high" if refused and not worked_since else "medium",
            certainty=0.9 if refused else 0.7,
            summary=f"{cause.text} The turn ended without the skill `{skill}` doing its work.",
            evidence=[*(refused.events if refused else ()), reply],
            chain=[cause],
            tool=refused.tool if refused else None,
            fix=f"Allow {code(refused.tool) if refused else 'the tool'} for what `{skill}` runs, and "
            "no more. " + run.profile.fix("blocked_skill", "Review the agent's tool list and its policy."),
        )


def _is_refusal(step: Step) -> bool:
    text = Prose(step.text[:400]).plain
    is_denied = step.failed and (step.output.status == "blocked" or _POLICY.search(text))
    return bool(is_denied or is_unknown_tool(step)) and not _INTENDED.search(text)
