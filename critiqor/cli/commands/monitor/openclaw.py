import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from critiqor.cli import guarding, options
from critiqor.cli.terminal import say, warn

if TYPE_CHECKING:
    from critiqor_adapters.openclaw.launch import Launch


@click.command("openclaw")
@click.argument("args", metavar="[-- ARGS]", nargs=-1)
@options.live
@guarding.guard
@guarding.dry_run
@options.budget
@options.runs_dir
@options.config
@options.port
@options.no_browser
def command(
    args: tuple[str, ...],
    live: bool,
    guard: bool | None,
    dry_run: bool,
    budget: str | None,
    runs_dir: Path,
    config_path: Path | None,
    port: int,
    no_browser: bool,
) -> None:
    """Run `openclaw chat`, or `openclaw ARGS`, and record it.

    The plugin is loaded for this launch only, and your OpenClaw config is left as it is.
    """
    from contextlib import AsyncExitStack

    import anyio

    from critiqor.errors import CritiqorError
    from critiqor.live.guard import add_guard_and_watchers
    from critiqor.live.supervisor import supervise
    from critiqor.runs.store import RunStore
    from critiqor_adapters.openclaw.launch import Launch
    from critiqor_adapters.openclaw.profile import Profile
    from critiqor_adapters.openclaw.program import OpenClaw

    settings = guarding.settings_for(config_path, budget, guard, dry_run)
    program, profile = OpenClaw.find(), Profile.locate(os.environ, args)
    say("✓ OpenClaw detected")
    attachment = _AttachmentLine()

    async def monitor() -> int:
        async with (
            supervise(RunStore(runs_dir), settings, config_path) as supervisor,
            AsyncExitStack() as page,
        ):
            add_guard_and_watchers(supervisor)
            launch = Launch(supervisor, profile)
            try:
                if live:
                    from critiqor.cli.pages import showing_page

                    run_id = launch.folder.id
                    await page.enter_async_context(
                        showing_page(supervisor, run_id, port=port, no_browser=no_browser)
                    )
                await launch.run.caught_up.wait()
                say("✓ Event collection active")
                say("Launching OpenClaw...")
                exit_code = await launch.hand_over(program, args or ["chat"], attachment.say_if_free)
            except CritiqorError:
                await launch.discard()
                raise
            if launch.attached:
                attachment.say()
            _sum_up(launch, runs_dir)
            return exit_code

    sys.exit(anyio.run(monitor))


class _AttachmentLine:
    """It is true only once the plugin has reported, and by then a full-screen chat may own the terminal."""

    said = False

    def say_if_free(self) -> None:
        from critiqor.live.child import screen_is_taken

        if not screen_is_taken():
            self.say()

    def say(self) -> None:
        if not self.said:
            say("✓ Runtime observer attached")
        self.said = True


def _sum_up(launch: "Launch", runs_dir: Path) -> None:
    from critiqor.cli.outcome import say_outcome

    run_id = launch.folder.id
    if launch.missed_work:
        warn(
            "WARNING: the agent worked, but NO EVENTS WERE RECORDED. `critiqor doctor` looks for the cause. "
            "An agent that runs in a Gateway is recorded by `critiqor watch`."
        )
    elif not launch.attached:
        warn("WARNING: the plugin never loaded, so nothing was recorded. Run `critiqor doctor`.")
    if launch.run.problem:
        warn(f"{launch.run.problem}. The evidence is in {launch.folder.path}.")
    elif launch.folder.sealed:
        say(f"{run_id} was finalized while OpenClaw ran. Nothing was recorded after that.")
    else:
        say_outcome(launch.run.snapshot())
    elsewhere = "" if runs_dir == Path("runs") else f" --runs-dir {shlex.quote(str(runs_dir))}"
    say(f"Next: critiqor {'dashboard' if launch.folder.sealed else 'finalize'} {run_id}{elsewhere}")
