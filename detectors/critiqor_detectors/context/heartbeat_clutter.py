from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, ContextEvent, Detector, Finding, Message, Run, Step, Trail, Waste
from critiqor_detectors.signs.context import tokens_in
from critiqor_detectors.signs.turns import Heartbeats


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
    _polls: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _characters: int = field(default=0, init=False)
    _has_person: bool = field(default=False, init=False)
    _waste: Waste | None = field(default=None, init=False)

    def observe(self, event: ContextEvent | Message | Step, run: Run) -> Iterator[Finding]:
        if isinstance(event, ContextEvent):
            if event.action != "prompt":
                self._polls, self._count, self._characters, self._waste = Trail(), 0, 0, None
            return
        if beat := self._beats.idle_beat(event, run):
            self._polls.add(beat.start, beat.end)
            self._count += 1
            self._characters += beat.characters
        elif not self._has_person and type(event) is Message and run.profile.is_from_person(event):
            self._has_person = True
        else:
            return
        if self._has_person and self._count >= self.heartbeats:
            yield self._finding(run)

    def _finding(self, run: Run) -> Finding:
        self._waste = self._waste or Waste(start=self._polls[-1], tokens_each=tokens_in(self._characters))
        return Finding(
            mode="context_pollution",
            severity="medium" if self._count >= 2 * self.heartbeats else "low",
            summary=f"{self._count:,} heartbeats with nothing to report piled up in the user's conversation.",
            evidence=self._polls,
            chain=[Cause(self._polls[0], "Heartbeats ran in the same session as the user's conversation.")],
            waste=self._waste,
            fix=run.profile.fix(
                "heartbeat_clutter",
                ("Run periodic checks in a session of their own, or drop idle ones from the history."),
            ),
        )
