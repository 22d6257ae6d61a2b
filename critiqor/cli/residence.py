"""What `setup`, `status` and `service` share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from critiqor import places
from critiqor.cli.guarding import say_protection
from critiqor.cli.terminal import say
from critiqor.wording import counted, dollars

if TYPE_CHECKING:
    from critiqor.service.plugin import Plugin
    from critiqor.service.standing import AgentStanding, Standing

runs_dir = click.option(
    "--runs-dir",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=places.user_runs,
    envvar="CRITIQOR_RUNS_DIR",
    help="Where the service stores runs.  [default: your own folder]",
)
config = click.option(
    "--config",
    "settings_file",
    type=click.Path(dir_okay=False, resolve_path=True, path_type=Path),
    default=places.user_settings,
    envvar="CRITIQOR_CONFIG",
    help="The service's settings file.  [default: your own]",
)


def plugins() -> list["Plugin"]:
    from critiqor_adapters.openclaw.resident import OpenClawPlugin

    return [OpenClawPlugin()]


def say_standing(standing: "Standing") -> None:
    from critiqor.settings import Settings

    for problem in standing.problems:
        say(f"✗ {problem}")
    for agent in standing.agents:
        say(_verdict(agent, is_running=bool(standing.dashboard)))
        for remark in agent.problems or filter(None, [agent.limits]):
            say(f"    {remark}")
    say()
    say_protection(Settings(guard=standing.guard, budgets=standing.budgets))
    if not standing.budgets:
        say("Budget: none. `critiqor setup --daily-budget 20` sets one.")
    today = standing.today
    spent = dollars(today.known_dollars, at_least=bool(today.unpriced_calls))
    say(f"Spent today: {spent}, on {counted(today.tokens, 'token')}.")
    say(f"Settings: {standing.settings_file}")
    say(f"Runs: {standing.runs_dir}")
    if places.is_set_up() and (here := places.runs_folder()).resolve() != standing.runs_dir:
        say(f"    Commands run in this directory use {here.absolute()} unless they are given --runs-dir.")
    if standing.dashboard:
        say(f"Critiqor dashboard: {standing.dashboard}")


def _verdict(agent: "AgentStanding", *, is_running: bool) -> str:
    if agent.can_be_guarded:
        return f"✓ {agent.title} is protected." if agent.protected else f"✗ {agent.title} is not protected."
    recorded = "recorded" if is_running and not agent.problems else "not recorded"
    return f"- {agent.title} is {recorded}. It has no hooks, so it cannot be guarded."
