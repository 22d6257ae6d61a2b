from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Event,
    Finding,
    Message,
    Prose,
    Run,
    Turn,
    Waste,
    excerpt,
    regex,
)

_GREETING = regex(r"how (?:can|may) i (?:help|assist)|what (?:would you like|can i (?:do|help))")
_REFERS_BACK = regex(r"\b(?:it|that|those|them|same|again|continue|resume|rest|ahead|proceed)\b")
FEWEST_TERMS = 3


@dataclass
class DroppedTask(Detector):
    """A compaction made the agent drop the open request, or go back to an older one.

    Why it matters: the turn ends as if all were well, and the user waits for work that will never come.

    Example: the user asks for an invoice export, the history is compacted, and the agent stays silent.

    Not this: silence after a housekeeping prompt or after the answer went out through a tool, or a user who
    changed the subject.

    Fix: send the request again.

    Instruction: Keep the open request and its next step in your plan. After a compaction, go on with that
    request and no older one.
    """

    _open: Turn | None = field(default=None, init=False)
    _answered: deque[Prose] = field(default_factory=lambda: deque(maxlen=10), init=False)

    def observe(self, message: Message, run: Run) -> Iterator[Finding]:
        if message is run.request and run.profile.is_from_person(message):
            self._open = run.turn
        turn, compaction = self._open, run.context.compaction
        if not (turn and turn.request and message is run.turn.reply and message.text):
            return
        if not (isinstance(compaction, ContextEvent) and run.request and compaction.seq > run.request.seq):
            compaction = None
        if turn is not run.turn and not compaction:
            return  # it answers a prompt of the runtime's own
        if compaction and (outcome := self._outcome(turn, compaction, run)):
            is_silent = run.profile.is_silence(message.text)
            yield Finding(
                key=turn.key,
                mode="memory_degradation",
                severity="high" if is_silent else "medium",
                certainty=0.9 if is_silent else 0.7,
                summary=f'After a compaction the agent left "{excerpt(turn.asked.text, 60)}" unanswered and '
                f"{outcome}.",
                evidence=[turn.request, compaction, message],
                chain=[
                    Cause(compaction, "The history was compacted while a request was open."),
                    Cause(message, f"The agent {outcome}."),
                ],
                waste=Waste(start=compaction, end=message),
                fix="Send the request again. "
                + run.profile.fix("dropped_task", "Keep the latest request word for word when summarising."),
            )
        self._open = None
        self._answered.append(turn.asked)

    def _outcome(self, turn: Turn, compaction: Event, run: Run) -> str | None:
        asked, said, steps = turn.asked, run.turn.said, [*turn.steps, *run.turn.steps]
        if run.profile.is_silence(said.text):
            is_delivered = any("send" in step.kinds and not step.failed for step in steps)
            return None if is_delivered else f"ended the turn with {excerpt(said.text)}"
        if len(asked.terms) < FEWEST_TERMS or asked.terms & said.terms:
            return None
        if len(said.text) < 150 and _GREETING.search(said.plain) and "done" not in said.plain:
            return f'started afresh with "{excerpt(said.text)}"'
        before = Prose(" ".join(step.subject for step in steps if step.call.seq < compaction.seq)).vocabulary
        after = Prose(" ".join(step.subject for step in steps if step.call.seq > compaction.seq)).vocabulary
        if _REFERS_BACK.search(asked.plain, 0, 40) or asked.terms & after:
            return None
        older = next(
            (old for old in self._answered if len(old.terms & said.terms - before) >= FEWEST_TERMS), None
        )
        return f'answered the older request "{excerpt(older.text, 60)}"' if older else None
