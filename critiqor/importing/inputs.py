"""What the user named, as a list of files and stored runs in a fixed order."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from critiqor.errors import CritiqorError
from critiqor.hung_plugins import PluginHung
from critiqor.importing.agents import Agent, agent_named, installed_agents
from critiqor.reading.content import LARGEST_FILE, too_large
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore

STDIN = "-"


@dataclass(frozen=True)
class LogFile:
    path: Path
    name: str
    """The path as the user gave it."""
    in_folder: bool = False
    most_recent: int | None = None


@dataclass(frozen=True)
class Problem:
    message: str


Input = LogFile | RunFolder | Problem


def list_inputs(names: Iterable[str], store: RunStore, scratch: Path, most_recent: int) -> list[Input]:
    """What can be read only once (stdin, a pipe) is copied into `scratch`."""
    inputs: list[Input] = []
    for name in dict.fromkeys(names):
        try:
            inputs += _named(name, store, scratch / f"input-{len(inputs)}", most_recent)
        except CritiqorError as error:
            inputs.append(Problem(str(error)))
        except OSError as error:
            inputs.append(Problem(f"Cannot read {name}: {error.strerror}. Check the path."))
    return inputs


def _named(name: str, store: RunStore, copy: Path, most_recent: int) -> list[Input]:
    path = Path(name)
    if agent := agent_named(name):  # `./name` is a file of that name
        if sessions := _latest_sessions(agent, most_recent):
            return sessions
        agent.sessions()  # `Importer.locate` has words of its own for finding none
        raise CritiqorError(
            f"There are no {agent.title} sessions in {agent.profile.stored_in()}. If they are elsewhere, "
            "give their folder as the path."
        )
    if name == STDIN:
        return [_copied(sys.stdin.buffer, copy, name)]
    if path.is_dir():
        return list(_walk(path, store))
    if path.is_file():
        return [LogFile(path.absolute(), name)]
    with path.open("rb") as pipe:
        return [_copied(pipe, copy, name)]


def every_agents_sessions(most_recent: int) -> list[Input]:
    inputs = [file for agent in installed_agents() for file in _latest_sessions(agent, most_recent)]
    if not inputs:
        titles = ", ".join(agent.title for agent in installed_agents())
        raise CritiqorError(
            f"Found no sessions on this machine, of any of {titles}. Give a log or a folder of logs as the "
            "path, or try `critiqor demo`."
        )
    return inputs


def _latest_sessions(agent: Agent, most_recent: int) -> list[Input]:
    try:
        latest = reversed(agent.latest_sessions(most_recent))
    except PluginHung as error:
        return [Problem(str(error))]
    return [LogFile(path, str(path), in_folder=True, most_recent=most_recent) for path in latest]


def _copied(stream: IO[bytes], copy: Path, name: str) -> LogFile:
    with copy.open("wb") as file:
        while chunk := stream.read(2**20):
            if file.tell() + len(chunk) > LARGEST_FILE:
                raise too_large(name)
            file.write(chunk)
    return LogFile(copy, name)


def _walk(folder: Path, store: RunStore) -> Iterator[Input]:
    run = RunFolder(folder)
    if run.info_path.is_file() and (run.sealed or run.events_path.is_file()):
        if folder.resolve().parent == store.root.resolve():
            yield store.get(folder.resolve().name)
        else:
            evidence = run.session_path if run.sealed else run.events_path
            yield LogFile(evidence.absolute(), str(evidence))
        return
    try:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: _natural(entry.name))
    except OSError as error:
        yield Problem(f"Cannot read {folder}: {error.strerror}. Check its permissions.")
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name in ("node_modules", "__MACOSX"):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(folder / entry.name, store)
        elif entry.is_file():
            yield LogFile(Path(entry.path).absolute(), str(folder / entry.name), in_folder=True)


def _natural(name: str) -> list[str]:
    """Puts run_999 before run_1000."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
