"""The agents whose stored sessions can be found and read: a profile, and the importer of its framework."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from critiqor.agent import Profile
from critiqor.errors import CritiqorError
from critiqor.hung_plugins import PluginHung, Timer, class_of, timer_of
from critiqor.importer import Importer
from critiqor.importing.formats import installed_importers, is_companion
from critiqor.plugins import installed_profiles, profile_of
from critiqor.reading.log import Log

T = TypeVar("T")


@dataclass(frozen=True)
class Agent:
    name: str
    """Its importer's, which is what commands call it."""
    profile: Profile
    importer: Importer
    timer: Timer | None = None
    """For a profile of another package."""

    @property
    def title(self) -> str:
        return self.name if self.profile.title == Profile.title else self.profile.title

    def ask(self, question: Callable[[Profile], T]) -> T:
        """For what a profile has to look up on the disk."""
        return self.timer.call(partial(question, self.profile)) if self.timer else question(self.profile)

    def sessions(self) -> Iterable[Path]:
        if _locates(self.importer):
            return self.importer.locate()
        return self.ask(lambda profile: list(profile.sessions()))

    def may_have_sessions(self) -> bool:
        try:
            return bool(self.latest_sessions(1))
        except PluginHung:
            return True

    def latest_sessions(self, most: int) -> list[Path]:
        """Newest first."""
        try:
            stored = [path for path in self.sessions() if path.is_file()]
        except PluginHung:
            raise
        except CritiqorError:  # how `Importer.locate` says that there are none
            return []
        stored.sort(key=lambda path: (path.stat().st_mtime, path), reverse=True)
        return list(islice((path for path in stored if not is_companion(Log(path))), most))


def installed_agents() -> list[Agent]:
    finders = {
        plugin.name
        for plugin in installed_profiles()
        if plugin.target and type(plugin.target).sessions is not Profile.sessions
    }
    timers = {p.name: timer_of(f"profile {p.name}") for p in installed_profiles() if not p.is_built_in}
    return [
        Agent(
            plugin.name,
            profile_of(plugin.target.framework),
            plugin.target,
            timers.get(plugin.target.framework),
        )
        for plugin in sorted(installed_importers(), key=lambda plugin: plugin.name)
        if plugin.target and (plugin.target.framework in finders or _locates(plugin.target))
    ]


def followed_agents() -> list[Agent]:
    return [agent for agent in installed_agents() if agent.profile.followed and not _locates(agent.importer)]


def agent_named(name: str) -> Agent | None:
    if all(plugin.name != name for plugin in installed_importers()):  # spares a path loading every profile
        return None
    return next((agent for agent in installed_agents() if agent.name == name), None)


def _locates(importer: Importer) -> bool:
    return class_of(importer).locate is not Importer.locate
