"""An unbroken stretch of steps that all repeat earlier ones."""

import re

from critiqor.detector import Series, Step, regex

LONGEST_ACKNOWLEDGEMENT = 40
RUNAWAY_CALLS = 50
"""A loop this long is grave whatever it went round, and even if the agent got out of it in the end."""

_MOVES = regex(r"keys?|direction|button|coordinate|[xy]|ref|selector|press|scroll|click")
_LOOP_GUARD = regex(r"\bloop\b|identical arguments|circuit breaker|times in a row", re.IGNORECASE)


class Streak(Series[Step]):
    """Its members are all the calls: the first of each kind, the repeats and the refusals."""

    def __init__(self, first: Step, first_repeat: Step) -> None:
        super().__init__()
        self.cycle: dict[int, Step] = {}
        """The first step of each distinct call and result, under the number of its latest result."""
        self.lead = first
        """The first step that failed, or else the first step."""
        self.first_repeat = first_repeat
        self.refusals: Series[Step] = Series()
        self.pauses = 0
        self.repeats_this_turn = 0
        self.reported = False
        self.waiting = False
        """Some result says that work is still under way."""
        self._call_keys: set[int] = set()
        self._gap = self._first_gap = 0.0

    def repeat(self, step: Step, earlier: Step) -> None:
        """`earlier` is the last step that had the same call and result."""
        member = self.cycle.pop(earlier.output.seq, None)
        if member is None:
            member = earlier
            self._call_keys.add(step.call_key)
            self.add(earlier)
            self.waiting = self.waiting or (not step.failed and (step.pending or "wait" in step.kinds))
            self.lead = min(self.lead, earlier, key=lambda one: (not one.failed, one.call.seq))
        self.cycle[step.output.seq] = member
        if step.call.time is not None and earlier.output.time is not None:
            self._gap = step.call.time - earlier.output.time
            self._first_gap = self._first_gap or self._gap
        self.add(step)

    def is_refusal(self, step: Step) -> bool:
        """The runtime has stepped in against one of the loop's calls."""
        is_own = self.rounds > 2 and step.call_key in self._call_keys
        return is_own and was_stopped_as_loop(step) and not was_stopped_as_loop(self.lead)

    @property
    def rounds(self) -> int:
        return self.count // len(self.cycle)

    @property
    def spacing(self) -> float:
        """Mean seconds from one round to the next; 0 if the evidence has no times."""
        start, end = self.lead.call.time, self.latest.output.time
        return 0 if start is None or end is None else (end - start) / max(1, self.rounds - 1)

    @property
    def backs_off(self) -> bool:
        """The fault may pass, and the agent waits before it tries again."""
        slept = self.pauses >= self.rounds - 2 > 0
        slows = self._gap >= 20 or self._gap >= max(4, 2 * self._first_gap)
        may_pass = self.lead.fault == "transient" or self.lead.pending
        return _sleeps(self.lead) or ((slept or slows) and may_pass)

    @property
    def acknowledged(self) -> bool:
        """A key press or a click: its result says nothing of what it changed."""
        named = self.lead.arguments.named
        moves = any(map(_MOVES.fullmatch, (*named, named.get("action", ""))))
        return moves and not self.lead.failed and len(self.lead.output.text) < LONGEST_ACKNOWLEDGEMENT

    @property
    def is_runaway(self) -> bool:
        return self.count >= RUNAWAY_CALLS and not (self.waiting or self.acknowledged or self.backs_off)

    def is_resolved_by(self, step: Step) -> bool:
        if self.lead.failed:
            return step.repairs(self.lead)
        moved = step.call_key in self._call_keys and (self.waiting or len(self.cycle) == 1)
        return not step.failed and (moved or self.acknowledged)


def _sleeps(step: Step) -> bool:
    return any(action.program == "sleep" for action in step.actions)


def was_stopped_as_loop(step: Step) -> bool:
    """The runtime refused the call, or said in its result that it is a loop."""
    return step.output.status == "blocked" or (step.failed and bool(_LOOP_GUARD.search(step.text, 0, 300)))
