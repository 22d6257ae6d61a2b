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
    Trail,
    Withdrawal,
    counted,
    excerpt,
)
from critiqor_detectors.signs.calls import command_of, path_of
from critiqor_detectors.signs.skills import SkillRead, SkillReads, skill_asked_for
from critiqor_detectors.signs.turns import is_answer

MOST_SKILLS = 50


@dataclass
class _Attempts:
    first: SkillRead
    events: Trail = field(default_factory=Trail)
    count: int = 0
    given_up: Message | None = None


@dataclass
class UnreadableSkill(Detector):
    """A skill's instructions could not be read.

    Why it matters: the agent improvises or gives up, and the turn still looks normal.

    Example: reading `skills/invoices/SKILL.md` fails with "path escapes sandbox root".

    Not this: one wrong path followed by the right one, or a look at a skill that the agent then creates.

    Fix: put the skill where the agent may read it.
    """

    _reads: SkillReads = field(default_factory=SkillReads, init=False)
    _unread: dict[str, _Attempts] = field(default_factory=dict, init=False)

    def observe(self, event: Message | SkillEvent | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if type(event) is Message:
            for attempts in self._unread.values():
                if is_answer(event) and attempts.given_up is None:
                    attempts.given_up = event
                    yield _finding(attempts, run)
            return
        read = None if isinstance(event, Message) else self._reads.read(event)
        if read and read.failed and len(self._unread) < MOST_SKILLS:
            attempts = self._unread.setdefault(read.name, _Attempts(read))
            attempts.events.add(*read.events)
            attempts.count += 1
            yield _finding(attempts, run)
        elif self._unread:
            for name, attempts in list(self._unread.items()):
                if _makes_good(attempts, read, event):
                    del self._unread[name]
                    yield Withdrawal(attempts.first.events[0].id)


def _makes_good(attempts: _Attempts, read: SkillRead | None, event: object) -> bool:
    name = attempts.first.name
    if read:
        # Within the turn, a like name is the agent correcting its guess.
        alike = attempts.given_up is None and (name in read.name or read.name in name)
        return not read.failed and (read.name == name or alike)
    if not isinstance(event, Step) or event.failed:
        return False
    return f"{name}/skill.md" in (path_of(event) or command_of(event)).lower().replace("_", "-")


def _finding(attempts: _Attempts, run: Run) -> Finding:
    name, reply = attempts.first.name, attempts.given_up
    reason = f" ({excerpt(attempts.first.text, 120)})" if attempts.first.text else ""
    chain = [Cause(attempts.first.events[-1], f"Reading the instructions of `{name}` failed{reason}.")]
    if reply:
        chain.append(Cause(reply, "The agent answered without them."))
    wanted = reply and run.request and skill_asked_for(run.request) == name
    return Finding(
        key=attempts.first.events[0].id,
        mode="skill_failure",
        severity="high" if wanted else "medium",
        summary=(
            f"The agent could not read the skill `{name}` in {counted(attempts.count, 'attempt')}{reason}"
            f"{', and answered without it' if reply else ''}."
        ),
        evidence=[*attempts.events, *([reply] if reply else [])],
        chain=chain,
        fix=run.profile.fix(
            "unreadable_skill",
            (
                f"Check that the SKILL.md of `{name}` is at the path that the agent is given, and that it may"
                " read there."
            ),
            skill=name,
        ),
    )
