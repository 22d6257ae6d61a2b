from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, ContextEvent, Detector, Finding, Message, Run, Trail
from critiqor_detectors.memory.forgetting import Aftermath

_FRESH_STARTS = ("/new", "/reset", "/clear")


@dataclass
class Amnesia(Detector):
    """After a compaction, the agent no longer knows what it was told.

    Why it matters: rules and facts that the user gave are silently dropped, so the user explains again or
    the agent acts without them.

    Example: the user names the staging host, the history is compacted, and the agent asks "What is the
    staging host?"

    Not this: a question about something that was never said, a fresh start that the user asked for, or a
    broken rule that the summary still holds.

    Fix: keep lasting facts in a file that is loaded again after compaction.

    Instruction: When the user gives you a lasting rule or fact, write it to a notes file at once. After a
    compaction, read that file before you go on.
    """

    turns: int = 8
    """How many user messages after a compaction it can still be blamed."""

    _said: Trail = field(default_factory=lambda: Trail(keep=30), init=False)
    _after: Aftermath | None = field(default=None, init=False)

    def observe(self, event: ContextEvent | Message, run: Run) -> Iterator[Finding]:
        if isinstance(event, ContextEvent):
            self._said = Trail(keep=30) if event.action == "reset" else self._said
            return
        if is_told := run.profile.is_from_person(event):
            self._said = Trail(keep=30) if event.text.startswith(_FRESH_STARTS) else self._said
            self._said.add(event)
        compaction = run.context.compaction
        # Nothing can be lost that was not said before it.
        if not (compaction and self._said and self._said[0].seq < compaction.seq):
            return
        if self._after is None or self._after.compaction is not compaction:
            self._after = Aftermath(compaction, self._said)
        after, turn = self._after, run.turn
        after.turns += is_told
        if after.turns <= self.turns and (is_told or event is turn.reply):
            signs = after.user_signs(event, turn.asked) if is_told else after.agent_signs(event, turn.said)
            if signs:
                after.signs = [*after.signs, *signs][:12]
                yield _finding(after, signs[-1], run)


def _finding(after: Aftermath, latest: Cause, run: Run) -> Finding:
    later = {sign.event.seq: sign for sign in after.signs if sign.event.seq > after.compaction.seq}
    both_say_so = len({sign.event.role for sign in later.values() if isinstance(sign.event, Message)}) > 1
    return Finding(
        key=after.compaction.id,
        mode="memory_degradation",
        severity="high" if both_say_so else "medium",
        certainty=0.9 if both_say_so else 0.7,
        summary=f"The agent lost what it had been told when its history was shortened. {latest.text}",
        evidence=[after.compaction, *(sign.event for sign in after.signs)],
        chain=[Cause(after.compaction, "The history was shortened."), *later.values()],
        fix=run.profile.fix(
            "amnesia",
            "Keep the user's rules and facts in the system prompt, or in a memory that is loaded again.",
        ),
    )
