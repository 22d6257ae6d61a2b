"""Follows each session of a run: what detectors are told about it, and which calls await a result."""

from dataclasses import fields

from critiqor.detector import Run
from critiqor.events import Event, Message, TokenUsage, ToolCallEvent, ToolOutputEvent
from critiqor.plugins import profile_of
from critiqor.steps import Step

MOST_AWAITED_CALLS = 1000
_PLACE = [field.name for field in fields(Event) if field.name != "type"]


class Session:
    def __init__(self, first: Event, framework: str) -> None:
        self.run = Run(framework=framework, session=first.session, profile=profile_of(framework))
        self.agent: str | None = None
        self.events = 0
        self._awaited: list[ToolCallEvent] = []

    def follow(self, event: Event) -> Step | None:
        """Takes the event in. A tool's result gives the step that it completes."""
        run = self.run
        self.events += 1
        self.agent = self.agent or event.agent
        run.parent = event.parent or run.parent
        run.trigger = event.trigger or run.trigger
        if type(event) is ToolCallEvent:
            self._awaited.append(event)
            del self._awaited[:-MOST_AWAITED_CALLS]
        elif type(event) is ToolOutputEvent:
            return Step(self._call_of(event), event)
        elif type(event) is TokenUsage:
            run.usage = event
            run.context_window = event.context_window or run.context_window
        elif type(event) is Message and event.role == "user":
            run.request = event
        return None

    def _call_of(self, output: ToolOutputEvent) -> ToolCallEvent:
        for position, call in enumerate(self._awaited):
            by_id = bool(call.call_id and output.call_id)
            if call.call_id == output.call_id if by_id else output.tool in ("", call.tool):
                return self._awaited.pop(position)
        # The call was not captured: stand one in at the result's place, with unknown arguments.
        return ToolCallEvent(
            **{name: getattr(output, name) for name in _PLACE},
            call_id=output.call_id,
            tool=output.tool or "unknown tool",
            sha256=f"uncaptured-{output.seq}",
        )
