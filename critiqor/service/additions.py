"""What `critiqor setup` adds: hooks and the MCP server for each agent on this machine, and the service."""

import os
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from critiqor import places
from critiqor.guard.hookup import hook_command
from critiqor.importing.agents import Agent, installed_agents
from critiqor.service.edits import Addition
from critiqor.service.managers import MARK, manager
from critiqor.service.mcp_entry import McpEntry

SERVICE = "the service"
MCP_SERVER = "the MCP server"

# Without -P, a folder named critiqor in the working directory would be imported in our place.
_CRITIQOR = (sys.executable, "-P", "-m", "critiqor")
_OUR_VARIABLES = ("CRITIQOR_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


@dataclass(frozen=True)
class Wishes:
    agents: Collection[str]
    service_arguments: Sequence[str]
    mcp_runs_dir: Path | None
    """The runs that the agents may read through `critiqor mcp`, if any."""


def agents_here() -> list[Agent]:
    """One that is used from an editor may have sessions, and no program on the PATH."""
    return [
        agent
        for agent in installed_agents()
        if (agent.profile.program and shutil.which(agent.profile.program))
        or (agent.profile.followed and agent.may_have_sessions())
    ]


def service_command(arguments: Sequence[str]) -> list[str]:
    return [*_CRITIQOR, "service", *arguments]


def additions(wishes: Wishes | None) -> Iterator[Addition]:
    """All that there can be, wanted or not. Without wishes, none is."""
    variables = list(_OUR_VARIABLES)
    for agent in installed_agents():
        variables += agent.profile.variables
        is_here = wishes is not None and agent.name in wishes.agents
        if hooks := agent.profile.hooks:
            add = partial(hooks.added, command=hook_command(agent.importer.framework, places.hook_socket()))
            name = f"the guard's hooks for {agent.title}"
            yield Addition(name, hooks.settings_path(), add, hooks.removed, is_here)
        if servers := agent.profile.mcp_servers():
            runs = wishes and wishes.mcp_runs_dir
            entry = McpEntry(*servers, [*_CRITIQOR, "mcp", "--runs-dir", str(runs)])
            name = f"{MCP_SERVER} for {agent.title}"
            yield Addition(name, entry.path, entry.added, entry.removed, is_here and bool(runs))
    environment = {name: os.environ[name] for name in dict.fromkeys(variables) if os.environ.get(name)}
    yield Addition(
        SERVICE,
        manager().path,
        lambda _: manager().definition(
            service_command(wishes.service_arguments if wishes else ()), environment
        ),
        lambda text: "" if MARK in text else text,
        wishes is not None,
    )
