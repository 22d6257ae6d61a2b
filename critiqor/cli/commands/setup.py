from pathlib import Path

import click

from critiqor.cli import options, residence
from critiqor.errors import CritiqorError


@click.command("setup")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing.")
@click.option("--remove", is_flag=True, help="Undo it. Your runs and Critiqor's settings are kept.")
@click.option("--diff", is_flag=True, help="Show each change line by line.")
@click.option(
    "--daily-budget",
    metavar="DOLLARS",
    help="Stop the agents once they have spent this much in a day, all together. 0 takes it out.",
)
@click.option(
    "--alert",
    "alerts",
    metavar="ADDRESS",
    multiple=True,
    help="Send alerts to this webhook or Apprise address.",
)
@click.option("--digest-at", metavar="HH:MM", help="Send the day's digest there at this local time.")
@click.option(
    "--guard",
    type=click.Choice(["on", "dry-run", "off"], case_sensitive=False),
    help="The guard's mode.  [default: as in the settings, else on]",
)
@click.option(
    "--mcp/--no-mcp",
    default=None,
    help="Register `critiqor mcp` with each agent, to ask it about your runs.  [default: as it is]",
)
@residence.runs_dir
@residence.config
@options.port_alone
def command(
    yes: bool,
    remove: bool,
    diff: bool,
    daily_budget: str | None,
    alerts: tuple[str, ...],
    digest_at: str | None,
    guard: str | None,
    mcp: bool | None,
    runs_dir: Path,
    settings_file: Path,
    port: int,
) -> None:
    """Guard every agent on this machine from now on, whoever starts it.

    It shows what it will change, and asks first. Run it again after an upgrade, or for a new agent.
    """
    from importlib.util import find_spec

    from critiqor.cli.setting_up import Setup
    from critiqor.cli.setup_questions import dollars_in, time_in
    from critiqor.service.choices import Choices

    setup = Setup(runs_dir, settings_file, asks=not yes, shows_lines=diff)
    if remove:
        if daily_budget or alerts or digest_at or guard or mcp:
            raise click.UsageError("--remove sets nothing, so it takes none of the options that do.")
        setup.remove()
        return
    if mcp and not find_spec("mcp"):
        raise CritiqorError('--mcp needs the MCP SDK. In the Critiqor checkout, run: pip install ".[mcp]"')
    arguments = [] if options.is_default("runs_dir") else ["--runs-dir", str(runs_dir)]
    arguments += [] if options.is_default("settings_file") else ["--config", str(settings_file)]
    arguments += ["--port", str(port)] if port else []
    dollars = None if daily_budget is None else dollars_in(daily_budget)
    setup.install(Choices(guard, dollars, alerts, time_in(digest_at) if digest_at else None, mcp), arguments)
