"""Follows each session of a run: what detectors are told about it, and which calls await a result."""

from dataclasses import fields

from critiqor.detector import MemoryUse, Run, SkillRead, Turn
from critiqor.events import (
    ContextEvent,
    ErrorEvent,
    Event,
    MemoryEvent,
    Message,
    SkillEvent,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
)
from critiqor.facts import Step
from critiqor.facts.memory import recorded_use, use_in
from critiqor.facts.workspace import Workspace
from critiqor.plugins import profile_of

MOST_AWAITED_CALLS = 1000
_ENDINGS = ("turn_end", "session_end")
_PLACE = [field.name for field in fields(Event) if field.name != "type"]


class AwaitedCalls:
    """One session's calls that have no result yet."""

    def __init__(self) -> None:
        self._calls: list[ToolCallEvent] = []

    def add(self, call: ToolCallEvent) -> None:
        self._calls.append(call)
        del self._calls[:-MOST_AWAITED_CALLS]

    def answered_by(self, output: ToolOutputEvent) -> ToolCallEvent:
        for position, call in enumerate(self._calls):
            by_id = bool(call.call_id and output.call_id)
            if call.call_id == output.call_id if by_id else output.tool in ("", call.tool):
                return self._calls.pop(position)
        # The call was not captured: stand one in at the result's place, with unknown arguments.
        return ToolCallEvent(
            **{name: getattr(output, name) for name in _PLACE},
            call_id=output.call_id,
            tool=output.tool or "unknown tool",
            sha256=f"uncaptured-{output.seq}",
        )


class Session:
    def __init__(self, first: Event, framework: str, parent: "Session | None" = None) -> None:
        profile = profile_of(framework)
        workspace = parent.run.workspace if parent else Workspace(profile)
        turn = Turn(first, workspace)
        self.run: Run = Run(framework, first.session, profile=profile, workspace=workspace, turn=turn)
        self.agent: str | None = None
        self.events = 0
        self.is_due = False
        """Whether the latest event was a reply or an ending, so that the turn is to be judged."""
        self.is_judged = True
        """Whether detectors have seen the turn as it stands."""
        self.use: MemoryUse | SkillRead | None = None
        """What the latest event did with memory or with a skill."""
        self._awaited = AwaitedCalls()

    def follow(self, event: Event) -> Step | None:
        """Takes the event in. A tool's result gives the step that it completes."""
        run = self.run
        self.events += 1
        self.use = None
        self.agent = self.agent or event.agent
        run.parent = event.parent or run.parent
        run.trigger = event.trigger or run.trigger
        if type(event) is ToolCallEvent:
            self._awaited.add(event)
            self._tell(event)
        elif type(event) is ToolOutputEvent:
            step = Step(self._awaited.answered_by(event), event, run.profile)
            run.workspace.follow(step)
            run.context.add(step)
            self.use = use_in(step) or run.skills.read_in(step)
            self._tell(step)
            return step
        elif type(event) is TokenUsage:
            self._measure(event)
        elif type(event) is Message:
            self._hear(event)
        elif type(event) is ErrorEvent:
            self._tell(event)
        elif type(event) is StateTransition and event.state in _ENDINGS and run.turn.end is None:
            # A reply has been judged already, and a plain ending adds nothing to it.
            is_plain = run.turn.reply and event.details.get("outcome", "ok") == "ok"
            self.is_due = not (is_plain and self.is_judged and "submission" not in event.details)
            run.turn.follow(event)
        elif isinstance(event, (ContextEvent, MemoryEvent, SkillEvent)):
            self._note(event)
        return None

    def _measure(self, usage: TokenUsage) -> None:
        run = self.run
        run.context_window = usage.context_window or run.context_window
        if not usage.summed:
            run.usage = usage
            run.context.measure(usage, run.context_window)

    def _note(self, event: ContextEvent | MemoryEvent | SkillEvent) -> None:
        run = self.run
        if isinstance(event, ContextEvent):
            run.context.shorten(event)
            return
        steps = run.turn.steps
        step = steps[-1] if steps and steps[-1].output.call_id == event.call_id else None
        self.use = (
            recorded_use(event, step)
            if isinstance(event, MemoryEvent)
            else run.skills.read_recorded(event, step)
        )

    def _hear(self, message: Message) -> None:
        run = self.run
        run.skills.hear(message)
        if message.role == "user":
            run.request, run.turn = message, Turn(message, run.workspace, run.turn)
            run.workspace.wishes.hear(run.turn.asked, run.turn.said_before)
            run.workspace.losses.hear(message, run.turn.asked)
            self.is_judged = False
        elif message.role == "assistant":
            self._tell(message)
            self.is_due = message.final

    def _tell(self, subject: Event | Step) -> None:
        self.run.turn.follow(subject)
        self.is_judged = False
