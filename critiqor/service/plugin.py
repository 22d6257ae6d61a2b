"""An agent that reports through a plugin of ours, and so has neither hooks nor a follower."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from critiqor.live.supervisor import Supervisor


class Plugin(Protocol):
    name: str
    """Its profile's."""
    place: str
    """Where it reports."""
    config: Path
    """The agent's file that installing changes."""
    next_step: str
    """What the user must do before a newly installed plugin runs."""

    def is_installed(self) -> bool: ...

    def obstacles(self) -> Iterable[str]:
        """What keeps the plugin from reporting, each with its remedy."""

    def problems(self) -> Iterable[str]:
        """What keeps `follow` from reading it."""

    def install(self) -> None: ...

    async def uninstall(self, supervisor: Supervisor) -> None:
        """What it had reported is kept as runs."""

    async def follow(self, supervisor: Supervisor, idle_seconds: float) -> None: ...
