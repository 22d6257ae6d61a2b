import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, ContextEvent, Detector, Finding, Message, Run, Step, Waste, excerpt
from critiqor_detectors.signs.calls import speaks
from critiqor_detectors.signs.turns import is_answer
from critiqor_detectors.signs.words import plain, terms

_GREETING = re.compile(r"how (?:can|may) i (?:help|assist)|what (?:would you like|can i (?:do|help))")
_REFERS_BACK = re.compile(r"\b(?:it|that|those|them|same|again|continue|resume|rest|ahead|proceed)\b")
FEWEST_TERMS = 3


@dataclass
class DroppedTask(Detector):
    """A compaction made the agent drop the open request, or go back to an older one.

    Why it matters: the turn ends as if all were well, and the user waits for work that will never come.

    Example: the user asks for an invoice export, the history is compacted, and the agent stays silent.

    Not this: silence after a housekeeping prompt or after the answer went out through a tool, or a user who
    changed the subject.

    Fix: send the request again.
    """

    _request: Message | None = field(default=None, init=False)
    _answered: deque[Message] = field(default_factory=lambda: deque(maxlen=10), init=False)
    _compaction: ContextEvent | None = field(default=None, init=False)
    _steps: deque[Step] = field(default_factory=lambda: deque(maxlen=20), init=False)
    _housekeeping: bool = field(default=False, init=False)

    def observe(self, event: ContextEvent | Message | Step, run: Run) -> Iterator[Finding]:
        if isinstance(event, Step):
            self._steps.append(event)
        elif isinstance(event, ContextEvent):
            if event.action == "compaction":
                self._compaction, self._housekeeping = event, False
            elif event.action == "reset":
                self._request = None
        elif event.role == "user":
            self._housekeeping = not run.profile.is_from_person(event)
            if not self._housekeeping:
                self._request, self._compaction = event, None
                self._steps.clear()
        elif is_answer(event) and event.text and self._request and not self._housekeeping:
            request, self._request = self._request, None
            if self._compaction and (outcome := self._outcome(request, self._compaction, event, run)):
                yield _finding(request, self._compaction, event, outcome, run)
            self._answered.append(request)

    def _outcome(self, request: Message, compaction: ContextEvent, reply: Message, run: Run) -> str | None:
        if run.profile.is_silence(reply.text):
            delivered = any(speaks(step) and not step.failed for step in self._steps)
            return None if delivered else f"ended the turn with {excerpt(reply.text)}"
        asked, said = terms(request.text), terms(reply.text)
        if len(asked) < FEWEST_TERMS or asked & said:
            return None
        if len(reply.text) < 150 and _GREETING.search(plain(reply.text)) and "done" not in plain(reply.text):
            return f'started afresh with "{excerpt(reply.text)}"'
        if _REFERS_BACK.search(plain(request.text), 0, 40):
            return None
        for step in self._steps:
            touched = terms(str(step.call.args), 500)
            if step.call.seq < compaction.seq:
                said -= touched
            elif asked & touched:
                return None
        older = next((old for old in self._answered if len(terms(old.text) & said) >= FEWEST_TERMS), None)
        return f'answered the older request "{excerpt(older.text, 60)}"' if older else None


def _finding(request: Message, compaction: ContextEvent, reply: Message, outcome: str, run: Run) -> Finding:
    silent = run.profile.is_silence(reply.text)
    return Finding(
        key=request.id,
        mode="memory_degradation",
        severity="high" if silent else "medium",
        certainty=0.9 if silent else 0.7,
        summary=f'After a compaction the agent left "{excerpt(request.text, 60)}" unanswered and {outcome}.',
        evidence=[request, compaction, reply],
        chain=[
            Cause(compaction, "The history was compacted while a request was open."),
            Cause(reply, f"The agent {outcome}."),
        ],
        waste=Waste(start=compaction, end=reply),
        fix="Send the request again. "
        + run.profile.fix("dropped_task", ("Keep the latest request word for word when summarising.")),
    )
