from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Detector, Finding, Message, Run, Series, Severity, ToolCallEvent, excerpt
from critiqor_detectors.loops.limits import turn_limit


@dataclass
class RejectedReply(Detector):
    """The runtime or a hook sends the model's reply back with the same complaint, again and again.

    Why it matters: no call is made, so no loop guard sees it, yet each round is a full model call that
    changes nothing.

    Example: the harness wants one command in a code block, and tells the model so 13 times in a row.

    Not this: a few such slips, or complaints with a call or a user's message between them. It is low once the
    model complies, unless that took twice as many tries.

    Fix: check that the model can do what the complaint asks, or use one that keeps to the format.

    Instruction: When a reply is sent back, do exactly what the complaint asks before anything else.
    """

    times: int = 6
    """Complaints in a row that make a finding. Twice as many make it high severity."""

    _complaints: Series[Message] = field(default_factory=Series, init=False)

    def observe(self, event: Message | ToolCallEvent, run: Run) -> Iterator[Finding]:
        complaints, reply = self._complaints, run.turn.last_words
        if isinstance(event, Message) and event.role == "system":
            if complaints and event.text[:200] != complaints.first.text[:200]:
                complaints.clear()
            if reply and not (complaints and complaints.latest.seq > reply.seq):
                complaints.add(event)
                yield from self._report("high" if complaints.count >= 2 * self.times else "medium", run)
        elif complaints and event is not reply:
            if event is not run.request:
                yield from self._report("medium" if complaints.count >= 2 * self.times else "low", run)
            complaints.clear()

    def _report(self, severity: Severity, run: Run) -> Iterator[Finding]:
        complaints = self._complaints
        if complaints.count >= self.times:
            yield Finding(
                key=complaints.key,
                mode="infinite_tool_loop",
                severity=severity,
                summary=f"The model's reply was sent back {complaints.count:,} times in a row with the same "
                f'complaint ("{excerpt(complaints.first.text)}"), and no call was made.',
                evidence=complaints.events,
                waste=complaints.waste,
                fix=f"Check that the model can do what the complaint asks. {turn_limit(run)}",
            )
