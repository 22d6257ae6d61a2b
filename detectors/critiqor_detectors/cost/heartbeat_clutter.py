from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Event, Finding, Message, Run, Series, Step, Waste, tokens_in
from critiqor_detectors.cost.heartbeats import Heartbeats


@dataclass
class HeartbeatClutter(Detector):
    """Idle heartbeats crowd a conversation with a person.

    Why it matters: the polls and their acknowledgements push the real conversation out of the context.

    Example: forty idle heartbeats lie between two of the user's messages.

    Not this: a few heartbeats, ones that did work, or heartbeats in a session of their own.

    Fix: give heartbeats their own session.
    """

    heartbeats: int = 15
    """How many idle heartbeats the history must hold. Twice as many are medium."""

    _beats: Heartbeats = field(default_factory=Heartbeats, init=False)
    _idle: Series[Event] = field(default_factory=Series, init=False)
    _has_person: bool = field(default=False, init=False)
    _waste: Waste | None = field(default=None, init=False)

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding]:
        idle = self._idle
        if idle and idle.first.seq < run.context.shortened_at:
            idle.clear()
            self._waste = None
        if beat := self._beats.idle_beat(event, run):
            idle.add(beat.start, beat.characters)
            idle.events.add(beat.end)
        elif not self._has_person and type(event) is Message and run.profile.is_from_person(event):
            self._has_person = True
        else:
            return
        if self._has_person and idle.count >= max(1, self.heartbeats):
            self._waste = self._waste or Waste(start=idle.events[-1], tokens_each=tokens_in(idle.total))
            yield Finding(
                mode="context_pollution",
                severity="medium" if idle.count >= 2 * self.heartbeats else "low",
                summary=f"{idle.count:,} heartbeats with nothing to report piled up in the user's "
                "conversation.",
                evidence=idle.events,
                chain=[Cause(idle.first, "Heartbeats ran in the same session as the user's conversation.")],
                waste=self._waste,
                fix=run.profile.fix("heartbeat_clutter", "Run periodic checks in a session of their own."),
            )
