import os
from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say, warn


@click.group("plugin")
def command() -> None:
    """Install the plugin in OpenClaw, for `critiqor watch`.

    OPENCLAW_STATE_DIR chooses a profile other than the default one.
    """


@command.command()
@options.runs_dir
def install(runs_dir: Path) -> None:
    """Install or upgrade the plugin, and let it see conversations."""
    from critiqor_adapters.openclaw import installation
    from critiqor_adapters.openclaw.home import Home
    from critiqor_adapters.openclaw.program import OpenClaw

    program, profile = OpenClaw.find(), Home.locate(os.environ)
    say("Installing through `openclaw plugins install`...")
    installation.install(program, profile)
    say(f"✓ Plugin installed in {installation.installed_folder(profile)}")
    for obstacle in installation.obstacles(profile):
        warn(f"WARNING: {obstacle}")
    say("Next: restart a running Gateway (`openclaw gateway restart`), then `critiqor watch`.")


@command.command()
@options.runs_dir
@options.config
def uninstall(runs_dir: Path, config_path: Path | None) -> None:
    """Remove the plugin, its settings and its spool. What it had recorded is kept as runs."""
    import anyio

    from critiqor.live.supervisor import supervise
    from critiqor.runs.store import RunStore
    from critiqor.settings_file import load_settings
    from critiqor_adapters.openclaw.home import Home
    from critiqor_adapters.openclaw.program import OpenClaw
    from critiqor_adapters.openclaw.resident import OpenClawPlugin

    OpenClaw.find()
    profile, settings = Home.locate(os.environ), load_settings(config_path)
    if not profile.state.is_dir():
        say(f"There is no OpenClaw in {profile.state}, so there is nothing to remove.")
        return

    async def remove() -> None:
        async with supervise(RunStore(runs_dir), settings, config_path) as supervisor:
            await OpenClawPlugin().uninstall(supervisor, lambda run: say(f"Kept as {runs_dir / run.run_id}"))

    say("Removing through `openclaw plugins uninstall`...")
    anyio.run(remove)
    say("✓ Plugin removed")


@command.command()
@options.runs_dir
@options.as_json
def status(runs_dir: Path, as_json: bool) -> None:
    """Say whether a Gateway is being recorded, and if not, why. Exit 1 if the plugin needs attention."""
    import json

    from critiqor.wording import counted
    from critiqor_adapters.openclaw import installation
    from critiqor_adapters.openclaw.gateway import is_watched, spooled_files
    from critiqor_adapters.openclaw.home import Home

    profile = Home.locate(os.environ)
    installed, problems = installation.is_installed(profile), list(installation.obstacles(profile))
    watched = is_watched(profile.spool)
    sessions = len({path.name.partition(".")[0] for path in spooled_files(profile.spool)})
    if as_json:
        report = {
            "installed": installed,
            "problems": problems,
            "watched": watched,
            "spooled_sessions": sessions,
        }
        click.echo(json.dumps(report, indent=2))
    else:
        if installed:
            say(f"✓ Plugin installed in {installation.installed_folder(profile)}")
        for problem in problems:
            say(f"✗ {problem}")
        if watched:
            say(f"✓ `critiqor watch` is following {counted(sessions, 'session')}")
        elif installed:
            say(f"`critiqor watch` is not running. Waiting for it: {counted(sessions, 'session')}.")
    raise SystemExit(1 if problems else 0)
