from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    Message,
    Recent,
    Run,
    Series,
    SkillRead,
    Step,
    Withdrawal,
    counted,
    excerpt,
)

MOST_SKILLS = 50


@dataclass
class _Attempts:
    first: SkillRead
    results: Series[Event] = field(default_factory=Series)
    reply: Message | None = None


@dataclass
class UnreadableSkill(Detector):
    """A skill's instructions could not be read.

    Why it matters: the agent improvises or gives up, and the turn still looks normal.

    Example: reading `skills/invoices/SKILL.md` fails with "path escapes sandbox root".

    Not this: one wrong path followed by the right one, or a look at a skill that the agent then creates.

    Fix: put the skill where the agent may read it.
    """

    _unread: Recent[str, _Attempts] = field(default_factory=lambda: Recent(MOST_SKILLS), init=False)

    def observe(self, event: Message | SkillRead | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, SkillRead) and event.failed:
            attempts = self._unread.setdefault(event.name, _Attempts(event))
            attempts.results.add(event.events[-1])
            yield _finding(attempts, run)
        for attempts in list(self._unread.values()) if self._unread else ():
            if event is run.turn.reply and attempts.reply is None:
                attempts.reply = event
                yield _finding(attempts, run)
            elif not (isinstance(event, Message) or event.failed) and _makes_good(attempts, event):
                yield Withdrawal(self._unread.pop(attempts.first.name).results.key)


def _makes_good(attempts: _Attempts, sequel: SkillRead | Step) -> bool:
    name = attempts.first.name
    if isinstance(sequel, Step):
        return any(path.lower().replace("_", "-").endswith(f"{name}/skill.md") for path in sequel.paths())
    # Within the turn, a like name is the agent correcting its guess.
    return sequel.name == name or (not attempts.reply and (name in sequel.name or sequel.name in name))


def _finding(attempts: _Attempts, run: Run) -> Finding:
    name, results, reply = attempts.first.name, attempts.results, attempts.reply
    reason = f" ({excerpt(attempts.first.text, 120)})" if attempts.first.text else ""
    sequel = ", and answered without it" if reply else ""
    return Finding(
        key=results.key,
        mode="skill_failure",
        severity="high" if reply and run.skills.asked == name else "medium",
        summary=f"The agent could not read the skill `{name}` in "
        f"{counted(results.count, 'attempt')}{reason}{sequel}.",
        evidence=[*attempts.first.events, *results.events, *([reply] if reply else [])],
        chain=[Cause(results.first, f"Reading the instructions of `{name}` failed{reason}.")],
        fix=run.profile.fix("unreadable_skill", f"Put `{name}` where the agent may read it.", skill=name),
    )
