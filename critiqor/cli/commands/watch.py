import os
from collections.abc import Sequence
from pathlib import Path

import click

from critiqor.cli import guarding, options
from critiqor.cli.terminal import say, stop_signals, warn


@click.command("watch")
@guarding.guard
@guarding.dry_run
@options.budget
@options.idle_minutes
@options.runs_dir
@options.config
@options.port
@options.no_browser
def command(
    guard: bool | None,
    dry_run: bool,
    budget: tuple[str, ...],
    idle_minutes: float,
    runs_dir: Path,
    config_path: Path | None,
    port: int,
    no_browser: bool,
) -> None:
    """Follow an OpenClaw Gateway, with a run for each session.

    It needs `critiqor plugin install` once. Either side can be restarted at any time.
    """

    import anyio

    from critiqor.cli.outcome import say_outcome, stop_notices
    from critiqor.cli.pages import showing_page
    from critiqor.events import Event
    from critiqor.live import watchers
    from critiqor.live.run import LiveRun
    from critiqor.live.supervisor import supervise
    from critiqor.live.warm_up import warm_up
    from critiqor.runs.store import RunStore
    from critiqor_adapters.openclaw.gateway import GatewayFollower, runs_folder_of, sole_reader, spooled_files
    from critiqor_adapters.openclaw.home import Home
    from critiqor_adapters.openclaw.installation import obstacles

    settings = guarding.settings_for(config_path, budget, guard, dry_run)
    profile = Home.locate(os.environ)
    if options.is_default("runs_dir"):  # a restart from another directory takes up its open runs
        runs_dir = next(filter(None, map(runs_folder_of, spooled_files(profile.spool))), runs_dir)
    for obstacle in obstacles(profile):
        warn(f"WARNING: {obstacle}")

    def say_stops(run: LiveRun, events: Sequence[Event], updates: object) -> None:
        if run.caught_up.is_set():  # the others are from before a restart
            for stop in stop_notices(run.folder.id, events):
                say(stop)

    async def watch() -> None:
        with anyio.open_signal_receiver(*stop_signals()) as signals:
            async with (
                supervise(RunStore(runs_dir), settings, config_path) as supervisor,
                watchers.guarding(supervisor, resident=True),
                showing_page(supervisor, None, port=port, no_browser=no_browser),
                anyio.create_task_group() as tasks,
            ):
                supervisor.listeners.append(say_stops)
                follower = GatewayFollower(
                    supervisor,
                    profile.spool,
                    idle_minutes * 60,
                    on_opened=lambda folder, first: say(f"{folder.id}: following {first.session}"),
                    on_finalized=say_outcome,
                )
                tasks.start_soon(follower.follow)
                say(f"Watching the OpenClaw in {profile.state}, into {runs_dir.absolute()}. Ctrl-C stops.")
                guarding.say_protection(settings)
                await anext(signals)
                tasks.cancel_scope.cancel()

    with sole_reader(profile.spool):
        warm_up(settings)
        anyio.run(watch)
