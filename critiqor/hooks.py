"""How an agent's hooks speak, and how they are given to it. `critiqor.agent` makes these public."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from critiqor.events import ToolCallEvent

Moment = Literal["turn", "call", "finish"]

MARK = "[Critiqor]"
"""Starts all that the guard tells an agent, so that a log's reader can tell it from the user's words."""


@dataclass(frozen=True, kw_only=True)
class Question:
    """What a hook asks: may the agent start a turn, make this call, or finish with this reply?"""

    moment: Moment
    session: str
    """As the agent's importer names it. So are `parent`, and the tool and arguments of `call`."""
    parent: str | None = None
    call: ToolCallEvent | None = None
    reply: str = ""
    is_logged: bool = True
    """False if the agent stores the reply only once the hook has answered."""
    can_ask: bool = False
    """Whether the agent can put a call to its user."""


@dataclass(frozen=True)
class Answer:
    """An objection. `end` stands for the rest of the turn, or refuses a new one."""

    act: Literal["refuse", "ask", "end", "send_back"]
    reason: str


@dataclass(frozen=True)
class Launch:
    """What gives an agent the hooks for one launch."""

    args: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)


class Hooks:
    """Subclass this, and set an instance as the profile's `hooks`.

    `command` is the shell command that the agent must run for each hook, with the hook's JSON as its input.
    """

    limits: ClassVar[str] = ""
    """What the guard cannot do in this agent, as a sentence."""

    def question(self, said: dict[str, Any]) -> Question | None:
        """What a hook's input asks; None if it is nothing that the guard answers."""
        raise NotImplementedError

    def reply(self, question: Question, answer: Answer) -> dict[str, Any]:
        """The hook's output."""
        raise NotImplementedError

    def launch(self, command: str, args: Sequence[str]) -> AbstractContextManager[Launch]:
        """Held while the agent runs with `args`. It leaves the user's settings and own hooks as they are."""
        raise NotImplementedError

    def settings_path(self) -> Path:
        """The user's file that holds the agent's hooks. It may not exist."""
        raise NotImplementedError

    def added(self, text: str, command: str) -> str:
        """That file's text with our hooks in it once, and all of the user's own kept."""
        raise NotImplementedError

    def removed(self, text: str) -> str:
        raise NotImplementedError

    def installed(self) -> str | None:
        """Our command, as it stands in that file."""
        raise NotImplementedError

    def obstacle(self) -> str | None:
        """Why the agent would not run our hooks, and what the user can do about it."""
        return None
