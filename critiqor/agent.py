"""The agent plugin API: a profile holds all that is particular to one agent."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import ClassVar, Literal

__all__ = ["Profile", "ToolKind"]

AGENT_GROUP = "critiqor.agents"

ToolKind = Literal[
    "shell", "read", "search", "fetch", "edit", "delete", "send", "wait", "plan", "delegate", "run"
]


class Profile:
    """Subclass this. Its entry point in the group `critiqor.agents` is named as the importer's `framework`.

    As it stands, it is the profile of an agent that nothing is known about.
    """

    title: ClassVar[str] = "the agent"
    """Its name in a sentence."""
    tools: ClassVar[Mapping[str, ToolKind]] = {}
    """What each of its built-in tools does. Any other tool is judged by its arguments."""
    instructions: ClassVar[str] = "the system prompt"
    """Where the user keeps its standing orders."""
    silence: ClassVar[tuple[str, ...]] = ()
    """Replies with which it declines to answer."""
    fixes: ClassVar[Mapping[str, str]] = {}
    """Advice in its own settings and commands, by topic. `{name}` stands for a value of the finding."""

    def sessions(self) -> Iterable[Path]:
        """The user's stored sessions; none if the agent is not on this machine."""
        return ()

    def fix(self, topic: str, otherwise: str = "", /, **values: object) -> str:
        """This agent's advice on a topic, or `otherwise` if it has none."""
        advice = self.fixes.get(topic)
        return otherwise if advice is None else advice.format(**values)
