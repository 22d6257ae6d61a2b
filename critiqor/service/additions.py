"""What `critiqor setup` adds: hooks for each agent on this machine, and the service."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import partial

from critiqor import places
from critiqor.guard.hookup import hook_command
from critiqor.importing.agents import Agent, installed_agents
from critiqor.service.edits import Addition
from critiqor.service.managers import MARK, manager

SERVICE = "the service"

# Without -P, a folder named critiqor in the working directory would be imported in our place.
_CRITIQOR = (sys.executable, "-P", "-m", "critiqor")
_OUR_VARIABLES = ("CRITIQOR_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


def agents_here() -> list[Agent]:
    """One that is used from an editor may have sessions, and no program on the PATH."""
    return [
        agent
        for agent in installed_agents()
        if (agent.profile.program and shutil.which(agent.profile.program))
        or (agent.profile.followed and any(agent.sessions()))
    ]


def service_command(arguments: Sequence[str] = ()) -> list[str]:
    return [*_CRITIQOR, "service", *arguments]


def additions(agents: Sequence[Agent], service_arguments: Sequence[str] | None) -> Iterator[Addition]:
    """All that there can be. Those for `agents` are wanted, and the service is if it has arguments."""
    wanted, variables = {agent.name for agent in agents}, list(_OUR_VARIABLES)
    for agent in installed_agents():
        variables += agent.profile.variables
        if hooks := agent.profile.hooks:
            command = hook_command(agent.importer.framework, places.hook_socket())
            yield Addition(
                f"the guard's hooks for {agent.title}",
                hooks.settings_path(),
                partial(hooks.added, command=command),
                hooks.removed,
                agent.name in wanted,
            )
    environment = {name: os.environ[name] for name in dict.fromkeys(variables) if os.environ.get(name)}
    yield Addition(
        SERVICE,
        manager().path,
        lambda _: manager().definition(service_command(service_arguments or ()), environment),
        lambda text: "" if MARK in text else text,
        service_arguments is not None,
    )
