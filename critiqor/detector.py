"""The detector plugin API: the one import that an author needs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from critiqor.agent import Profile
from critiqor.events import (
    ContextEvent,
    ErrorEvent,
    Event,
    MemoryEvent,
    Message,
    RetryEvent,
    SkillEvent,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
)
from critiqor.facts.action import Action
from critiqor.facts.arguments import Arguments
from critiqor.facts.check import Check
from critiqor.facts.claims import Claim
from critiqor.facts.context import Context, size_of, tokens_in
from critiqor.facts.deed import Deed
from critiqor.facts.memory import MemoryUse
from critiqor.facts.mishap import Mishap
from critiqor.facts.pattern import Pattern
from critiqor.facts.prose import Prose
from critiqor.facts.series import Series
from critiqor.facts.setbacks import Setback
from critiqor.facts.skills import SkillRead, Skills
from critiqor.facts.step import Step
from critiqor.facts.stop import Stop
from critiqor.facts.turn import Turn
from critiqor.facts.workspace import Workspace
from critiqor.findings import Cause, Finding, Trail, Waste, Withdrawal
from critiqor.grades import Mode, Severity
from critiqor.lazy_regex import regex
from critiqor.masking import masked_kinds, masked_values
from critiqor.recent import Recent
from critiqor.wording import code, counted, dollars, duration, excerpt

__all__ = [
    "Action",
    "Arguments",
    "Cause",
    "Check",
    "Claim",
    "Context",
    "ContextEvent",
    "Deed",
    "Detector",
    "ErrorEvent",
    "Event",
    "Finding",
    "MemoryEvent",
    "MemoryUse",
    "Message",
    "Mishap",
    "Mode",
    "Pattern",
    "Prose",
    "Recent",
    "RetryEvent",
    "Run",
    "Series",
    "Setback",
    "Severity",
    "SkillEvent",
    "SkillRead",
    "Skills",
    "StateTransition",
    "Step",
    "Stop",
    "TokenUsage",
    "ToolCallEvent",
    "ToolOutputEvent",
    "Trail",
    "Turn",
    "Waste",
    "Withdrawal",
    "code",
    "counted",
    "dollars",
    "duration",
    "excerpt",
    "masked_kinds",
    "masked_values",
    "regex",
    "size_of",
    "tokens_in",
]


@dataclass(slots=True)
class Run:
    """What is known so far about the session of the event in hand. Detectors only read it."""

    framework: str = "generic"
    """The name of the agent or of the SDK framework, or `generic`."""
    session: str = ""
    parent: str | None = None
    trigger: str | None = None
    """What started the current turn."""
    request: Message | None = None
    """The latest message from the user."""
    usage: TokenUsage | None = None
    """The latest model call."""
    context_window: int | None = None
    spent: float | None = None
    """Dollars spent in this session on calls with a known price."""
    profile: Profile = field(default_factory=Profile)
    """What is particular to this agent, its fixes included."""
    workspace: Workspace = field(default_factory=lambda: Workspace(Profile()))
    """What has been done to files. Sub-agents share their parent's."""
    turn: Turn = field(default_factory=lambda: Turn(Event(type=""), Workspace(Profile())))
    """The turn that is under way, or else the latest."""
    context: Context = field(default_factory=Context)
    skills: Skills = field(default_factory=Skills)
    usage_cost: float | None = None
    """Dollars for the model call in hand, or None if it has no price."""


Subject = Event | Step | Turn | MemoryUse | SkillRead
"""All that a detector can observe."""


class Detector:
    """Subclass this as a dataclass. Its init fields are its keys in `critiqor.toml`.

    The annotation of `observe`'s event picks what it is given: any event type, `Step`, `Turn`,
    `MemoryUse`, `SkillRead`, or a union.
    """

    scope: ClassVar[Literal["session", "run"]] = "session"
    """`session`: each session gets an instance of its own. `run`: one instance sees every session."""
    states: ClassVar[tuple[str, ...]] = ()
    """If any are named, it is given a `StateTransition` only for these."""

    def observe(self, event: Any, run: Run, /) -> Iterable[Finding | Withdrawal]:
        raise NotImplementedError

    def finish(self, run: Run, /) -> Iterable[Finding | Withdrawal]:
        """Called once, after the last event that this instance is given."""
        return ()
