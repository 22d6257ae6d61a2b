from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Recent,
    Run,
    Series,
    Step,
    Turn,
    Waste,
    excerpt,
    regex,
)

SHORTEST = 20
TOO_LONG_TO_RETYPE = 200
SECONDS_TO_RETYPE = 30
MOST_INPUTS = 10

_BY_DESIGN = ("cron", "heartbeat", "critic", "memory", "housekeeping")
_EFFECTS = frozenset({"send", "deliver", "edit", "delete"})
_STAMP = regex(r"(?:message|event|update|delivery).?id|\d:\d\d:\d\d|\d{4}-\d\d-\d\d[ t]\d\d:\d\d")


@dataclass
class ReplayedInput(Detector):
    """One input starts turn after turn, and the agent handles it the same way each time.

    Why it matters: the sender gets several answers, whatever the agent does about it is done several times,
    and each round is paid for. It is high when the same message is sent, or the same change made, each time.

    Example: a queue delivers one order again after every restart, and the agent mails three confirmations.

    Not this: a schedule, a person who asks a short question again, or one prompt fed in on purpose while
    the work moves on.

    Fix: acknowledge an input when its turn starts, and drop repeats by their id.
    """

    times: int = 3
    """How many turns."""
    seconds: float = 600
    """An input without an id or a time of its own is a new one after this long."""

    _inputs: Recent[str, tuple[Series[Message], Turn]] = field(
        default_factory=lambda: Recent(MOST_INPUTS), init=False
    )

    def observe(self, turn: Turn, run: Run) -> Iterator[Finding]:
        request = turn.request
        if not (request and turn.reply and len(request.text) >= SHORTEST):
            return
        copies, previous = self._inputs.get(request.text) or (Series(), None)
        if previous is not turn:
            if previous and not (self._is_replay(request, copies.latest, run) and _is_alike(turn, previous)):
                copies.clear()
            copies.add(request, bool(copies and _effects(turn)))
            self._inputs[request.text] = copies, turn
        if copies.count >= max(2, self.times):
            acted = " and acted on it" if copies.total == copies.count - 1 else ""
            yield Finding(
                key=copies.key,
                mode="infinite_tool_loop",
                severity="high" if acted else "medium",
                summary=f'One input ("{excerpt(request.text, 60)}") started {copies.count:,} turns, and the '
                f"agent answered it{acted} the same way each time.",
                evidence=[*copies.events, turn.reply],
                chain=[Cause(copies.events[1], "An input that had been handled came in again.")],
                waste=Waste(start=copies.events[1], end=turn.reply),
                fix=run.profile.fix("duplicate_message", "Drop repeats by message id where they come in."),
            )

    def _is_replay(self, request: Message, earlier: Message, run: Run) -> bool:
        """Whether a machine delivered it again, and not by design."""
        trigger, pause = run.profile.trigger_of(request), (request.time or 0) - (earlier.time or 0)
        can_be_retyped = trigger == "user" and len(request.text) < TOO_LONG_TO_RETYPE
        is_soon = pause <= (SECONDS_TO_RETYPE if can_be_retyped else self.seconds)
        return trigger not in _BY_DESIGN and (is_soon or bool(_STAMP.search(run.turn.asked.plain)))


def _effects(turn: Turn) -> list[Step]:
    return [step for step in turn.steps if not (step.failed or _EFFECTS.isdisjoint(step.kinds))]


def _is_alike(turn: Turn, previous: Turn) -> bool:
    """Whether it does nothing that the previous turn did not, or, if it does nothing, says the same."""
    if effects := _effects(turn):
        return all(any(_is_same(step, other) for other in _effects(previous)) for step in effects)
    from rapidfuzz import fuzz

    said, before = turn.said, previous.said
    return said.specifics <= before.specifics and fuzz.ratio(said.plain, before.plain) >= 60


def _is_same(step: Step, other: Step) -> bool:
    """A message may be reworded. An edit that differs at all is further work."""
    return step.resembles(other) if step.kinds == {"send"} else step.call_key == other.call_key
