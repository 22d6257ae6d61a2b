"""`critiqor monitor`: a module for each live source, and a command for each agent that is followed."""

import click

from critiqor.cli.groups import PackageGroup


class _Sources(PackageGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        from critiqor.importing.agents import followed_agents

        return sorted({*super().list_commands(ctx), *(agent.name for agent in followed_agents())})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if own := super().get_command(ctx, cmd_name):
            return own
        from critiqor.cli.agent_monitor import monitor_command
        from critiqor.importing.agents import followed_agents

        return next((monitor_command(agent) for agent in followed_agents() if agent.name == cmd_name), None)


@click.group("monitor", cls=_Sources, package=__name__)
def command() -> None:
    """Watch an agent while it runs."""
