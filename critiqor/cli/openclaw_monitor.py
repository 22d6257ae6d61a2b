"""`critiqor monitor openclaw`: what it says, and when. The pipeline loads while OpenClaw is starting."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from socket import socket

from critiqor import places
from critiqor.cli.guarding import say_protection
from critiqor.cli.options import wants_private
from critiqor.cli.outcome import say_outcome, stop_notices
from critiqor.cli.terminal import say, warn
from critiqor.diagnosis import Diagnosis
from critiqor.events import Event
from critiqor.live.child import screen_is_taken
from critiqor.runs.store import RunStore
from critiqor.server.address import Dashboard
from critiqor.settings import Settings
from critiqor_adapters.openclaw.home import Home
from critiqor_adapters.openclaw.launch import Launch
from critiqor_adapters.openclaw.program import OpenClaw
from critiqor_adapters.openclaw.revisions import ask_for_revisions


@dataclass
class OpenClawMonitor:
    runs_dir: Path
    settings: Settings
    config_path: Path | None
    port: int | None
    """None: no page."""
    no_browser: bool
    _page: Dashboard | None = field(default=None, init=False)
    _said_attached: bool = field(default=False, init=False)
    _stops: list[str] = field(default_factory=list, init=False)
    _diagnosis: Diagnosis | None = field(default=None, init=False)

    def run(self, args: Sequence[str]) -> int:
        """Gives OpenClaw's exit code."""
        program, profile = OpenClaw.find(), Home.locate(os.environ, args)
        say("✓ OpenClaw detected")
        self._check_alerts()
        with self._listen() or nullcontext() as listener:
            launch = Launch(RunStore(self.runs_dir), profile)
            ask_for_revisions(launch.folder.path, self.settings.guard)
            say("✓ Event collection active")
            if listener:
                self._page = Dashboard.at(listener.getsockname()[1], private=wants_private())
                say(f"Dashboard run: {launch.folder.id}")
                say(f"Critiqor dashboard: {self._page.url(launch.folder.id)}")
            say_protection(self.settings)
            say("Launching OpenClaw...")
            exit_code = launch.hand_over(program, args, partial(self._analyse, launch, listener))
        self._sum_up(launch)
        return exit_code

    def _check_alerts(self) -> None:
        """A mistake in them must show while the terminal is still ours."""
        if self.settings.alerts.apprise or self.settings.alerts.webhooks:
            from critiqor.alerts.destinations import destinations

            destinations(self.settings.alerts)

    def _listen(self) -> socket | None:
        if self.port is None:
            return None
        from critiqor.server.serving import listen

        return listen(self.port)

    def _analyse(self, launch: Launch, listener: socket | None, wait: Callable[[], int]) -> None:
        import anyio

        anyio.run(self._supervise, launch, listener, wait)

    async def _supervise(self, launch: Launch, listener: socket | None, wait: Callable[[], int]) -> None:
        from anyio import to_thread

        from critiqor.live.controls import record_with_controls
        from critiqor.live.supervisor import supervise
        from critiqor.live.warm_up import warm_up
        from critiqor.live.watchers import guarding

        store = RunStore(self.runs_dir)
        async with (
            supervise(store, self.settings, self.config_path) as supervisor,
            guarding(supervisor),
            AsyncExitStack() as page,
        ):
            supervisor.listeners.append(lambda run, events, updates: self._hear(launch, events))
            run = record_with_controls(supervisor, launch.folder)
            if listener and self._page:
                from critiqor.server.app import create_app
                from critiqor.server.serving import serve

                await page.enter_async_context(serve(create_app(supervisor, self._page.token), listener))
                if not self.no_browser:
                    self._page.open(store, launch.folder.id)
            warm_up(self.settings)
            await to_thread.run_sync(wait)
            await supervisor.release(run)
            launch.problem = run.problem
            if not (run.problem or launch.folder.sealed):
                self._diagnosis = run.finish()

    def _hear(self, launch: Launch, events: Sequence[Event]) -> None:
        launch.hear(events)
        self._stops += stop_notices(launch.folder.id, events)
        # It is true only once the plugin has reported, and by then a full-screen chat may own the terminal.
        if launch.attached and not self._said_attached and not screen_is_taken():
            self._say_attached()

    def _say_attached(self) -> None:
        say("✓ Runtime observer attached")
        self._said_attached = True

    def _sum_up(self, launch: Launch) -> None:
        run_id, sealed = launch.folder.id, launch.folder.sealed
        if launch.attached and not self._said_attached:
            self._say_attached()
        for stop in self._stops:
            say(stop)
        if launch.problem:
            warn(f"{launch.problem} The evidence is in {launch.folder.path}.")
        elif sealed:
            say(f"{run_id} was finalized while OpenClaw ran. Nothing was recorded after that.")
        elif launch.folder.gap_path.exists():
            warn(f"WARNING: events could not be written, so {run_id} has a gap. Check the disk for room.")
        elif launch.missed_work:
            warn(
                "WARNING: the agent worked, but NO EVENTS WERE RECORDED. `critiqor doctor` looks for the "
                "cause. An agent that runs in a Gateway is recorded by `critiqor watch`."
            )
        elif not launch.attached:
            warn("WARNING: the plugin never loaded, so nothing was recorded. Run `critiqor doctor`.")
        elif self._diagnosis:
            say_outcome(self._diagnosis)
        is_usual = self.runs_dir == places.runs_folder()
        elsewhere = "" if is_usual else f" --runs-dir {shlex.quote(str(self.runs_dir))}"
        say(f"Next: critiqor {'dashboard' if sealed else 'finalize'} {run_id}{elsewhere}")
