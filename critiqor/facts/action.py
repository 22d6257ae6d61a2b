"""One thing that a call does."""

from typing import Literal, NamedTuple

ActionKind = Literal[
    "read",
    "search",
    "fetch",
    "edit",
    "delete",
    "revert",
    "check",
    "deliver",
    "send",
    "wait",
    "plan",
    "delegate",
    "setup",
    "run",
    "unknown",
]
CheckKind = Literal["tests", "types", "style", "build", "other"]


class Action(NamedTuple):
    kind: ActionKind
    paths: tuple[str, ...] = ()
    """As the call spells them, behind any `cd`. Empty if it names none, or none can be told."""
    words: tuple[str, ...] = ()
    """Of a shell command: the program's name and its arguments."""
    check: CheckKind | None = None
    git_verb: str | None = None
    """Of git: `commit`, `stash`, `stash pop` and so on."""
    removed: str | None = None
    """Of an edit: the text that it takes out. None if it writes the file whole."""
    added: str | None = None
    folder: str = ""
    """Of git: where `cd` or `-C` has it run."""

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ""
