"""Whether each agent is protected at this moment, by trying what it would do."""

import os
import shlex
import subprocess
import time
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from critiqor import places
from critiqor.diagnosis import Part
from critiqor.errors import CritiqorError
from critiqor.fleet.days import DayBook
from critiqor.fleet.spend import Spend, day_of
from critiqor.guard.critiqor_hook import PATIENCE_VARIABLE, SOCKET_VARIABLE
from critiqor.guard.hookup import is_answering
from critiqor.hooks import Hooks
from critiqor.importing.agents import Agent
from critiqor.service.additions import agents_here
from critiqor.service.choices import usable_settings
from critiqor.service.managers import manager
from critiqor.service.plugin import Plugin
from critiqor.service.presence import Presence, running_service
from critiqor.settings import Budget, Guard, Settings

_RUN_SETUP = "Run `critiqor setup`."


class AgentStanding(Part):
    name: str
    title: str
    can_be_guarded: bool
    protected: bool
    problems: list[str]
    limits: str


class Standing(Part):
    protected: bool
    """Every agent here that can be guarded is, and there is at least one."""
    problems: list[str]
    """Those of no one agent."""
    dashboard: str | None
    runs_dir: Path
    settings_file: Path
    guard: Guard
    budgets: list[Budget]
    today: Spend
    agents: list[AgentStanding]


def standing(runs_dir: Path, settings_file: Path, plugins: Sequence[Plugin]) -> Standing:
    """The running service's own folders and settings count before those given."""
    service = running_service()
    if service:
        runs_dir, settings_file = service.runs_dir, service.settings_file
    problems = list(_service_problems(service))
    try:
        settings = usable_settings(settings_file)
    except CritiqorError as error:
        settings = Settings()
        problems.append(str(error))
    in_force = service or settings
    if service and service.guard.mode != "on":
        problems.append(
            f"The guard is set to {service.guard.mode}. `critiqor setup --guard on` switches it on."
        )
    is_guarding = bool(service and service.guard.mode == "on" and is_answering(places.hook_socket()))
    by_name = {plugin.name: plugin for plugin in plugins}
    agents = [_of_agent(agent, by_name.get(agent.name), service, is_guarding) for agent in agents_here()]
    guardable = [agent for agent in agents if agent.can_be_guarded]
    if not guardable:
        problems.append("No agent that Critiqor can guard is on this machine, or on the PATH.")
    today = Spend()
    for spend in DayBook(runs_dir).totals(day_of(time.time()), without_run="").values():
        today.add(spend)
    return Standing(
        protected=not problems and all(agent.protected for agent in guardable),
        problems=problems,
        dashboard=service.dashboard.url() if service else None,
        runs_dir=runs_dir,
        settings_file=settings_file,
        guard=in_force.guard,
        budgets=in_force.budgets,
        today=today,
        agents=agents,
    )


def _service_problems(service: Presence | None) -> Iterator[str]:
    if not service and not places.is_set_up():
        yield f"Critiqor is not set up. {_RUN_SETUP}"
    elif not service:
        yield (
            f"The service is not running; {manager().log} may say why. `critiqor setup` starts it through "
            f"{manager().name}, and `critiqor service` runs it by hand."
        )
    elif not is_answering(places.hook_socket()):
        yield "The service does not answer. `critiqor setup` restarts it."
    elif service.version != version("critiqor"):
        yield f"The service still runs Critiqor {service.version}. `critiqor setup` restarts it."


def _of_agent(
    agent: Agent, plugin: Plugin | None, service: Presence | None, is_guarding: bool
) -> AgentStanding:
    hooks = agent.profile.hooks
    problems: list[str] = []
    try:
        if plugin:
            problems += plugin.obstacles()
        elif hooks:
            problems += _hook_problems(hooks, try_them=is_guarding)
    except (CritiqorError, OSError) as error:
        problems.append(str(error))
    if service:
        following = service.agents.get(agent.name)
        if following and following.place == (plugin.place if plugin else agent.profile.stored_in()):
            problems += following.problems
        else:
            problems.append(f"The service does not look where this shell's {agent.title} works. {_RUN_SETUP}")
    can_be_guarded = bool(plugin or hooks)
    return AgentStanding(
        name=agent.name,
        title=agent.title,
        can_be_guarded=can_be_guarded,
        protected=can_be_guarded and is_guarding and not problems,
        problems=problems,
        limits=hooks.limits if hooks else "",
    )


def _hook_problems(hooks: Hooks, *, try_them: bool) -> Iterator[str]:
    command = hooks.installed()
    if command is None:
        yield f"Our hooks are not in {hooks.settings_path()}. {_RUN_SETUP}"
    elif obstacle := hooks.obstacle():
        yield obstacle
    elif try_them and not _reaches_the_service(command):
        yield f"The hooks in {hooks.settings_path()} do not reach the service. {_RUN_SETUP}"


def _reaches_the_service(command: str) -> bool:
    """Their Python or their script may have gone with an upgrade."""
    environment = {**os.environ, PATIENCE_VARIABLE: "10", SOCKET_VARIABLE: ""}
    asked = subprocess.run(command, shell=True, input=b"{}", capture_output=True, env=environment)
    return asked.stdout.strip() == b"{}" and shlex.quote(str(places.hook_socket())) in command
