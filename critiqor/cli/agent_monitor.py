"""`critiqor monitor NAME`, for any agent that is followed through its stored sessions."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
import click

from critiqor.cli import guarding, options
from critiqor.cli.guarded_launch import hooked
from critiqor.cli.monitoring import Monitor, Watch
from critiqor.cli.terminal import say, warn
from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.importing.agents import Agent
from critiqor.live.child import exit_code, on_terminal
from critiqor.live.following.follower import Follower
from critiqor.live.logs import logging_to
from critiqor.live.peers import Peer, announced


def monitor_command(agent: Agent) -> click.Command:
    program = agent.profile.program
    doing = f"Run `{program} ARGS`, and record its" if program else f"Record {agent.title}'s"

    def guard_options(command: Callable[..., None]) -> Callable[..., None]:
        return guarding.guard(guarding.dry_run(command)) if agent.profile.hooks else command

    @click.command(agent.name, help=f"{doing} sessions as they are stored.")
    @click.argument("args", metavar="[-- ARGS]", nargs=-1)
    @click.option("--attach", is_flag=True, help="Start nothing, and follow the sessions of every project.")
    @options.live
    @guard_options
    @options.budget
    @options.runs_dir
    @options.config
    @options.port
    @options.no_browser
    def command(args: tuple[str, ...], attach: bool, **common: Any) -> None:
        command_line = _command_line(agent, args, attach=attach)
        source = Source(format=agent.name, framework=agent.importer.framework)
        monitor = Monitor(**common, can_guard=bool(command_line and agent.profile.hooks))
        if (monitor.guard or monitor.dry_run) and not monitor.can_guard:
            raise CritiqorError(
                f"To guard {agent.title}, this command must start it. `critiqor setup` guards the sessions "
                "that you start yourself."
            )
        sys.exit(monitor.run(source, lambda watch: _listen(watch, agent, command_line)))

    return command


def _command_line(agent: Agent, args: tuple[str, ...], *, attach: bool) -> list[str]:
    """Empty if the user starts the agent."""
    name = agent.profile.program
    if attach or not name:
        if args:
            raise click.UsageError(f"This starts nothing, so it takes no arguments for {agent.title}.")
        return []
    if program := shutil.which(name):
        return [program, *args]
    if args:
        raise CritiqorError(f"There is no `{name}` on the PATH. Install {agent.title}, or use --attach.")
    say(f"There is no `{name}` on the PATH, so start {agent.title} yourself.")
    return []


async def _listen(watch: Watch, agent: Agent, command_line: list[str]) -> int:
    follower = Follower(agent, watch.runs, directory=Path.cwd() if command_line else None)
    code = 0
    if command_line:
        code = await _launch(watch, follower, command_line)
    else:
        async with anyio.create_task_group() as tasks:
            await tasks.start(follower.follow, watch.should_stop)
            await watch.in_foreground(f"Following the sessions of {agent.title}.")
    for problem in follower.problems.values():
        warn(problem)
    return code


async def _launch(watch: Watch, follower: Follower, command_line: list[str]) -> int:
    program, *args = command_line
    with (
        announced(watch.runs.store, Peer(agent=follower.agent.name, directory=Path.cwd())),
        hooked(watch.guard, follower, args) as launch,
        logging_to(watch.first.folder.log_path),
    ):
        say(f"Launching {follower.agent.title}...")
        async with anyio.create_task_group() as tasks:
            await tasks.start(follower.follow, watch.should_stop)
            try:
                with on_terminal([program, *launch.args], {**os.environ, **launch.env}) as child:
                    await anyio.to_thread.run_sync(child.wait)
            finally:
                watch.stopped.set()
    return exit_code(child)
