"""Whether an agent on this machine can be recorded, judged from its latest session."""

import shutil
from collections import Counter
from collections.abc import Iterator

from critiqor.agent import Probe
from critiqor.errors import CritiqorError
from critiqor.hung_plugins import PluginHung
from critiqor.importing.agents import Agent
from critiqor.plugins import describe_failure
from critiqor.reading.log import Log
from critiqor.wording import counted


def is_here(agent: Agent) -> bool:
    return bool(_program_path(agent) or agent.may_have_sessions())


def check_agent(agent: Agent, *, is_required: bool) -> Iterator[Probe]:
    """One that is not required may have left its sessions behind, and they can be read without it."""
    try:
        yield from _probes(agent, is_required)
    except PluginHung as error:
        yield Probe(agent.name, "failed", str(error))


def _probes(agent: Agent, is_required: bool) -> Iterator[Probe]:
    program, path, latest = agent.profile.program, _program_path(agent), agent.latest_sessions(1)
    if own := agent.ask(lambda profile: list(profile.checkup())) if is_required or path else []:
        yield from own
    elif path:
        yield Probe(agent.name, "ok", f"{agent.title} is at {path}")
    elif program:
        lack = f"There is no `{program}` on the PATH. Install {agent.title}, or add its folder."
        yield Probe(agent.name, "warning" if latest else "failed", lack)
    if latest:
        yield _reading(agent, Log(latest[0], most_recent=1))
    elif not own and (path or not program):
        where = agent.profile.stored_in()
        yield Probe("sessions", "warning", f"There are no {agent.title} sessions yet in {where}.")


def _program_path(agent: Agent) -> str | None:
    return shutil.which(agent.profile.program) if agent.profile.program else None


def _reading(agent: Agent, log: Log) -> Probe:
    version = agent.profile.tested_version
    tested = f" Critiqor is tested with {agent.title} {version}." if version else ""
    try:
        if not agent.importer.recognizes(log) and log.head:
            raise CritiqorError(f"{log.name} is not in the format of {agent.title}.{tested}")
        kinds = Counter(event.type for run in agent.importer.read(log) for event in run.events)
    except CritiqorError as error:
        return Probe("sessions", "failed", str(error))
    except (Exception, SystemExit) as error:
        return Probe("sessions", "failed", f"Cannot read {log.name}: {describe_failure(error)}.{tested}")
    if log.unreadable:
        return Probe("sessions", "warning", f"{log.name}: {next(log.omissions.notices())}{tested}")
    if kinds["tool_call"] and not kinds["token_usage"]:
        return Probe(
            "sessions", "warning", f"{log.name} shows no tokens, so budgets cannot count it.{tested}"
        )
    holds = f"{counted(kinds['message'], 'message')} and {counted(kinds['tool_call'], 'call')}"
    return Probe("sessions", "ok", f"The latest {agent.title} session reads whole, with {holds}")
