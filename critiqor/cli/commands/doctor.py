from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say

_MARKS = {"ok": "✓", "warning": "!", "failed": "✗"}


@click.command("doctor")
@click.argument("names", metavar="[AGENT...]", nargs=-1)
@options.runs_dir
@options.as_json
def command(names: tuple[str, ...], runs_dir: Path, as_json: bool) -> None:
    """Check that the agents on this machine can be recorded, and say what to do if not.

    Exit 1 if one cannot, if one that you name is missing, or if there is none at all.
    """
    import json

    from critiqor.importing.agents import installed_agents
    from critiqor.importing.checkup import check_agent, is_here

    agents = {agent.name: agent for agent in installed_agents()}
    if unknown := [name for name in names if name not in agents]:
        raise click.UsageError(f"No agent is named {unknown[0]}. The known ones are {', '.join(agents)}.")
    found = [] if names else [name for name, agent in agents.items() if is_here(agent)]
    checks = []
    for name in names or found or agents:
        for probe in check_agent(agents[name], is_required=not found):
            checks.append({"agent": name, **probe._asdict()})
            if not as_json:
                say(f"{_MARKS[probe.status]} {probe.text}")
    if as_json:
        click.echo(json.dumps(checks, indent=2))
    elif found and (absent := [agent.title for name, agent in agents.items() if name not in found]):
        say(f"Not on this machine: {', '.join(absent)}.")
    raise SystemExit(1 if any(check["status"] == "failed" for check in checks) else 0)
