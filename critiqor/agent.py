"""The agent plugin API: a profile holds all that is particular to one agent."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from critiqor.events import Message
from critiqor.hooks import Answer, Hooks, Launch, Question

__all__ = ["Answer", "Hooks", "Launch", "Probe", "Profile", "Question", "ToolKind"]

AGENT_GROUP = "critiqor.agents"

ToolKind = Literal[
    "shell", "read", "search", "fetch", "edit", "delete", "send", "wait", "plan", "delegate", "run"
]


class Probe(NamedTuple):
    """One line of `critiqor doctor`."""

    name: str
    status: Literal["ok", "warning", "failed"]
    text: str
    """What was found, and what to do about it."""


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
    prompts: ClassVar[Mapping[str, str]] = {}
    """Words that open a prompt which the runtime sends in the user's role, each with its trigger."""
    summary_extras: ClassVar[tuple[str, ...]] = ()
    """How the sections start that the runtime appends to a compaction's summary, whatever the model wrote."""
    shows_permission_waits: ClassVar[bool] = True
    """False if its log cannot tell a call that waits for the user's permission from one that hangs."""
    fixes: ClassVar[Mapping[str, str]] = {}
    """Advice in its own settings and commands, by topic. `{name}` stands for a value of the finding."""
    commands: ClassVar[Mapping[str, str]] = {}
    """By detector, the shell command that changes its settings so as to prevent that fault."""
    program: ClassVar[str | None] = None
    """The command that starts it."""
    variables: ClassVar[tuple[str, ...]] = ()
    """The environment variables that move its files. The service is given their values."""
    tested_version: ClassVar[str | None] = None
    followed: ClassVar[bool] = True
    """False if it reports live in some other way, and its stored sessions are only for reading later."""
    hooks: ClassVar[Hooks | None] = None
    """How the guard reaches it, if it has hooks."""

    def sessions(self) -> Iterable[Path]:
        """The user's stored sessions; none if the agent is not on this machine."""
        return ()

    def stored_in(self) -> str:
        """Where `sessions` looks, for the message that it found none."""
        return "their usual place"

    def parts(self, session: Path) -> Iterable[Path]:
        """The other logs that go into the run of a followed session, such as its sub-agents'."""
        return ()

    def worked_in(self, session: Path, directory: Path) -> bool:
        """Whether a stored session may be one that was started in this working directory."""
        return True

    def checkup(self) -> Iterable[Probe]:
        """Checks of its own for `critiqor doctor`, in place of the look for its program."""
        return ()

    def mcp_servers(self) -> tuple[Path, str] | None:
        """The user's JSON, TOML or YAML file that lists its MCP servers, and the key of that table."""
        return None

    def trigger_of(self, request: Message) -> str:
        """What sent a message in the user's role: `user` for a person, else `heartbeat`, `cron` and so on."""
        if request.trigger not in (None, "user", "manual"):
            return request.trigger or "user"
        opening = request.text[:400]
        return next((trigger for words, trigger in self.prompts.items() if words in opening), "user")

    def is_from_person(self, message: Message) -> bool:
        """A user's own words, as opposed to a prompt that the runtime sent in the user's role."""
        return message.role == "user" and self.trigger_of(message) == "user"

    def is_silence(self, reply: str) -> bool:
        return len(reply) < 30 and reply.strip(" \n*`.") in self.silence

    def child_started(self, result: str) -> str | None:
        """The session of the sub-agent that a tool's result says it has started in the background."""
        return None

    def fix(self, topic: str, otherwise: str = "", /, **values: object) -> str:
        """This agent's advice on a topic, or `otherwise` if it has none."""
        advice = self.fixes.get(topic)
        return otherwise if advice is None else advice.format(**values)
