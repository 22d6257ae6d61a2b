"""An unbroken stretch of steps that all repeat earlier ones."""

from critiqor.detector import ContextEvent, Step, Trail
from critiqor_detectors.signs.progress import is_pending, is_transient, repairs, was_stopped_as_loop

LONGEST_ACKNOWLEDGEMENT = 40
_MOVES = frozenset(
    {
        "key",
        "keys",
        "direction",
        "button",
        "coordinate",
        "x",
        "y",
        "ref",
        "selector",
        "press",
        "scroll",
        "click",
    }
)


class Streak:
    def __init__(self, first: Step) -> None:
        self.key = first.call.id
        self.members: dict[int, Step] = {}
        """The first step of each distinct call and result, under the number of its latest result."""
        self.lead = first
        """The first step that failed, or else the first step."""
        self.first_repeat = self.latest = first
        self.trail = Trail()
        self.calls = 0
        self.pauses = 0
        self.repeats_this_turn = 0
        self.refusals = 0
        self.refusal: Step | None = None
        self.compaction: ContextEvent | None = None
        self.reported = False
        self.waiting = False
        """Some result says that work is still under way."""
        self._call_keys: set[int] = set()
        self._gap = self._first_gap = 0.0

    def add(self, step: Step, earlier: Step) -> None:
        """`earlier` is the last step that had the same call and result."""
        if not self.members:
            self.first_repeat = step
        member = self.members.pop(earlier.output.seq, None)
        if member is None:
            member = earlier
            self._call_keys.add(step.call_key)
            self.trail.add(*earlier.events)
            self.calls += 1
            self.waiting = self.waiting or (not step.failed and (is_pending(step) or _sleeps(step)))
            if (not earlier.failed, earlier.call.seq) < (not self.lead.failed, self.lead.call.seq):
                self.lead = earlier
        self.members[step.output.seq] = member
        if step.call.time is not None and earlier.output.time is not None:
            self._gap = step.call.time - earlier.output.time
            self._first_gap = self._first_gap or self._gap
        self._count(step)

    def add_refusal(self, step: Step) -> None:
        self.refusals += 1
        self.refusal = self.refusal or step
        self._count(step)

    def _count(self, step: Step) -> None:
        self.calls += 1
        self.repeats_this_turn += 1
        self.latest = step
        self.trail.add(*step.events)

    def is_refusal(self, step: Step) -> bool:
        """The runtime has stepped in against one of the loop's calls."""
        return (
            self.rounds > 2
            and self.holds(step)
            and was_stopped_as_loop(step)
            and not was_stopped_as_loop(self.lead)
        )

    def holds(self, step: Step) -> bool:
        return step.call_key in self._call_keys

    @property
    def rounds(self) -> int:
        return self.calls // len(self.members)

    @property
    def failing(self) -> bool:
        return self.lead.failed

    @property
    def spacing(self) -> float:
        """Mean seconds from one round to the next; 0 if the evidence has no times."""
        start, end = self.lead.call.time, self.latest.output.time
        return 0 if start is None or end is None else (end - start) / max(1, self.rounds - 1)

    @property
    def backs_off(self) -> bool:
        """The fault may pass, and the agent waits before it tries again."""
        if _sleeps(self.lead):
            return True
        slept = self.pauses >= self.rounds - 2 > 0
        slows = self._gap >= 4 and self._gap >= 2 * self._first_gap
        return (slept or slows or self._gap >= 20) and (is_transient(self.lead) or is_pending(self.lead))

    @property
    def acknowledged(self) -> bool:
        """A key press or a click: its result says nothing of what it changed."""
        named = self.lead.arguments.named
        moves = not _MOVES.isdisjoint(named) or named.get("action") in _MOVES
        return moves and not self.failing and len(self.lead.output.text) < LONGEST_ACKNOWLEDGEMENT

    def is_resolved_by(self, step: Step) -> bool:
        if self.failing:
            return repairs(step, self.lead)
        moved = self.holds(step) and (self.waiting or len(self.members) == 1)
        return not step.failed and (moved or self.acknowledged)


def _sleeps(step: Step) -> bool:
    return "sleep " in (step.arguments.command or "")
