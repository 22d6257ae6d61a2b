"""The service itself: one guard, one page, and a source for each agent."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from signal import Signals
from socket import socket

import anyio

from critiqor import places
from critiqor.errors import CritiqorError
from critiqor.importing.agents import followed_agents
from critiqor.live.following.files import looking
from critiqor.live.following.follower import Follower
from critiqor.live.following.session import Runs
from critiqor.live.guard import Guard
from critiqor.live.settings_watch import SettingsWatch
from critiqor.live.supervisor import Supervisor, supervise
from critiqor.live.warm_up import warm_up
from critiqor.live.watchers import guarding
from critiqor.runs.store import RunStore
from critiqor.server.address import Dashboard
from critiqor.server.app import create_app
from critiqor.server.serving import listen, serve
from critiqor.service.choices import usable_settings
from critiqor.service.plugin import Plugin
from critiqor.service.presence import Following, Presence, presence_path, sole_service
from critiqor.settings import Settings

LOOK_SECONDS = 1.0
_TAKEN_UP_LIVE = {"silence", "prices"}

log = logging.getLogger(__name__)


@dataclass
class _Source:
    name: str
    place: str
    follow: Callable[[], Awaitable[None]]
    problems: Callable[[], Iterable[str]]
    failure: str | None = None

    async def run(self) -> None:
        try:
            await self.follow()
        except Exception as error:  # the other agents stay guarded
            log.exception("Stopped following %s", self.name)
            cause = str(error).rstrip(".") if isinstance(error, CritiqorError) else repr(error)
            self.failure = f"The service stopped following it: {cause}. `critiqor setup` restarts it."

    def report(self) -> Following:
        return Following(place=self.place, problems=[self.failure] if self.failure else [*self.problems()])


@dataclass
class Service:
    store: RunStore
    settings_file: Path
    idle_seconds: float
    plugins: Sequence[Plugin]
    on_ready: Callable[[Settings, Dashboard], None]

    async def run(self, port: int, stop_signals: Sequence[Signals]) -> None:
        """Until it is told to stop, which leaves open runs for its next start to take up."""
        with (
            anyio.open_signal_receiver(*stop_signals) as signals,
            sole_service(),
            listen(port) as listener,
        ):
            self.store.prepare()
            dashboard = Dashboard.at(listener.getsockname()[1], private=True)
            edits = SettingsWatch(self.settings_file)
            settings: Settings | None = usable_settings(edits.file)
            while settings:  # the page keeps its address when new settings make a new guard
                warm_up(settings)
                with listener.dup() as lent:
                    settings = await self._serve(settings, edits, lent, dashboard, partial(anext, signals))

    async def _serve(
        self,
        settings: Settings,
        edits: SettingsWatch,
        listener: socket,
        dashboard: Dashboard,
        signalled: Callable[[], Awaitable[object]],
    ) -> Settings | None:
        """Returns the settings to go on with, or None to stop."""
        async with (
            supervise(self.store, settings, self.settings_file) as supervisor,
            guarding(supervisor, places.hook_socket(), resident=True) as guard,
            serve(create_app(supervisor, dashboard.token), listener),
            anyio.create_task_group() as tasks,
        ):
            sources = [source async for source in self._sources(supervisor, guard, tasks.cancel_scope)]
            for source in sources:
                tasks.start_soon(source.run)
            presence = Presence(
                version=version("critiqor"),
                dashboard=dashboard,
                runs_dir=self.store.root,
                settings_file=self.settings_file,
                guard=settings.guard,
                budgets=settings.budgets,
                agents={source.name: source.report() for source in sources},
            )
            presence.save()
            self.on_ready(settings, dashboard)
            edited = await _keep_present(presence, sources, settings, edits, signalled)
            tasks.cancel_scope.cancel()
        return edited

    async def _sources(
        self, supervisor: Supervisor, guard: Guard, serving: anyio.CancelScope
    ) -> AsyncIterator[_Source]:
        for agent in followed_agents():
            place = agent.profile.stored_in()
            make = partial(Follower, agent, Runs.of(supervisor), idle_seconds=self.idle_seconds)
            try:
                follower = await looking(agent, make)
            except Exception as error:  # its profile cannot list its sessions
                yield _Source(agent.name, place, partial(_fail, error), list)
                continue
            guard.followers.append(follower)
            follow = partial(_follow_to_a_clean_stop, follower, serving)
            yield _Source(agent.name, place, follow, follower.problems.values)
        for plugin in self.plugins:
            follow = partial(plugin.follow, supervisor, self.idle_seconds)
            yield _Source(plugin.name, plugin.place, follow, plugin.problems)


async def _follow_to_a_clean_stop(follower: Follower, serving: anyio.CancelScope) -> None:
    with anyio.CancelScope(shield=True):
        await follower.follow(lambda: serving.cancel_called, finalize=False)


async def _fail(error: Exception) -> None:
    raise error


async def _keep_present(
    presence: Presence,
    sources: list[_Source],
    settings: Settings,
    edits: SettingsWatch,
    signalled: Callable[[], Awaitable[object]],
) -> Settings | None:
    """Until the service is to stop, or has new settings."""
    while presence_path().exists():
        if (agents := {source.name: source.report() for source in sources}) != presence.agents:
            with suppress(OSError):  # the next look tries again
                presence.model_copy(update={"agents": agents}).save()
                presence.agents = agents
        if edits.edited():
            await anyio.sleep(LOOK_SECONDS)  # an editor may have emptied the file, and not yet filled it
            with suppress(CritiqorError):  # `critiqor status` names the mistake
                edited = await anyio.to_thread.run_sync(usable_settings, edits.file)
                if edited.model_dump(exclude=_TAKEN_UP_LIVE) != settings.model_dump(exclude=_TAKEN_UP_LIVE):
                    return edited
        with anyio.move_on_after(LOOK_SECONDS):
            await signalled()
            break
    return None
