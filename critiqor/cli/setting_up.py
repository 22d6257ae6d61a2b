"""`critiqor setup`: what it shows and does, in order."""

import difflib
import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import anyio
import click

from critiqor.cli.residence import plugins, say_standing
from critiqor.cli.setup_questions import asked
from critiqor.cli.terminal import say, warn
from critiqor.errors import CritiqorError
from critiqor.importing.agents import followed_agents
from critiqor.live.following.follower import Follower
from critiqor.live.following.session import Runs
from critiqor.live.supervisor import supervise
from critiqor.masking import mask
from critiqor.runs.finalize import finalize
from critiqor.runs.store import RunStore
from critiqor.service.additions import MCP_SERVER, SERVICE, Wishes, additions, agents_here, service_command
from critiqor.service.choices import Choices, usable_settings
from critiqor.service.edits import Addition, Edit, SetupRecord, edits_for, forget
from critiqor.service.managers import Refused, manager
from critiqor.service.plugin import Plugin
from critiqor.service.presence import has_ended, presence_path, running_service
from critiqor.service.standing import standing
from critiqor.settings import Settings
from critiqor.users_files import text_in, write_over

PATIENCE_SECONDS = 30


@dataclass
class Setup:
    runs_dir: Path
    settings_file: Path
    asks: bool
    shows_lines: bool

    def install(self, choices: Choices, service_arguments: Sequence[str]) -> None:
        record = SetupRecord.load()
        settings, before = usable_settings(self.settings_file), text_in(self.settings_file)
        titles = {agent.name: agent.title for agent in agents_here()}
        say(f"Found {', '.join(titles.values()) or 'no agent'}.")
        if choices.mcp is None and record.has(MCP_SERVER):
            choices = replace(choices, mcp=True)
        if self.asks and sys.stdin.isatty():
            choices = asked(choices, settings)
        wanted = list(additions(Wishes(titles, service_arguments, self.runs_dir if choices.mcp else None)))
        edits = list(edits_for(wanted, record))
        due = [plugin for plugin in plugins() if plugin.name in titles and any(plugin.obstacles())]
        after = choices.written_into(before or "", settings)
        plan = [line for edit in edits for line in self._described(edit)]
        plan += [f"{plugin.config}: our plugin, installed through {titles[plugin.name]}" for plugin in due]
        if after != before:
            plan += [f"{self.settings_file}: your settings", *_changed_lines(before, after)]
        if not self._agreed(plan):
            return
        if after != before:
            write_over(self.settings_file, after)
        record.save()
        succeeded = [_apply(wanted, record), *(_install(plugin, record) for plugin in due)]
        _start(service_arguments)
        say()
        say_standing(standing(self.runs_dir, self.settings_file, plugins()))
        if not all(succeeded):
            raise CritiqorError(
                "Not all of it could be done. Put right what is named above, and run it again."
            )

    def remove(self) -> None:
        record, unwanted = SetupRecord.load(), list(additions(None))
        edits = list(edits_for(unwanted, record))
        ours = [plugin for plugin in plugins() if plugin.name in record.plugins and plugin.is_installed()]
        plan = [line for edit in edits for line in self._described(edit)]
        if not self._agreed(plan + [f"{plugin.config}: our plugin is uninstalled" for plugin in ours]):
            return
        service = running_service()
        store = RunStore(service.runs_dir if service else self.runs_dir)
        if any(addition.name == SERVICE for edit in edits for addition in edit.additions):
            try:
                manager().stop()
            except Refused as refusal:
                say(f"{manager().name} had no service of ours to stop: {refusal}.")
        if not _apply(unwanted, record):
            raise CritiqorError(
                "Not all of it could be undone. Put right what is named above, and try again."
            )
        if service:
            presence_path().unlink(missing_ok=True)
            if not has_ended(within=PATIENCE_SECONDS):
                raise CritiqorError("`critiqor service` is still running. End it, then try again.")
        anyio.run(self._close_runs, store, ours)
        forget(record)
        say("Critiqor no longer follows or guards your agents.")
        if store.all():
            say(f"Your runs are kept: `critiqor runs --runs-dir {shlex.quote(str(store.root))}` lists them.")
        if self.settings_file.exists():
            say(f"Critiqor's settings are kept in {self.settings_file}.")

    async def _close_runs(self, store: RunStore, ours: list[Plugin]) -> None:
        settings = Settings()
        with suppress(CritiqorError):  # a mistake in them must not keep anyone from leaving
            settings = usable_settings(self.settings_file)
        async with supervise(store, settings) as supervisor:
            for plugin in ours:
                await plugin.uninstall(supervisor)
            if store.unfinalized():  # their logs may have grown since the service last read them
                for agent in followed_agents():
                    await Follower(agent, Runs.of(supervisor)).follow(should_stop=lambda: True)
            for folder in store.unfinalized():
                if folder.status() == "open":
                    finalize(folder, settings)

    def _described(self, edit: Edit) -> list[str]:
        changes = [
            f"{addition.name}{'' if addition.wanted else ', taken out'}"
            for addition in edit.additions
            if addition.wanted or addition.remove(edit.before or "") != (edit.before or "")
        ]
        lines = _changed_lines(edit.before, edit.after) if self.shows_lines else []
        return [f"{edit.path}: {' and '.join(changes)}", *lines]

    def _agreed(self, plan: list[str]) -> bool:
        if not plan:
            say("No file needs to change.")
            return True
        say("\nThis will change:" if self.shows_lines else "\nThis will change (--diff shows every line):")
        say("".join(f"  {line}\n" for line in plan))
        try:
            agreed = not self.asks or click.confirm("Go ahead?")
        except click.Abort:
            raise CritiqorError("No answer, so nothing was changed. --yes goes ahead unasked.") from None
        if not agreed:
            say("Nothing was changed.")
        return agreed


def _changed_lines(before: str | None, after: str | None) -> list[str]:
    """With none around them, and masked: an agent's settings can hold its keys."""
    difference = difflib.unified_diff((before or "").splitlines(), (after or "").splitlines(), n=0)
    return [f"    {mask(line)[0]}" for line in list(difference)[2:] if line[0] in "+-" and line[1:].strip()]


def _apply(wanted: list[Addition], record: SetupRecord) -> bool:
    """Worked out afresh, since an agent may have saved its settings while the user was reading."""
    succeeded = True
    for edit in list(edits_for(wanted, record)):
        try:
            edit.apply(record)
        except OSError as error:
            warn(f"✗ {edit.path} cannot be changed: {error.strerror}.")
            succeeded = False
    return succeeded


def _install(plugin: Plugin, record: SetupRecord) -> bool:
    say("Installing the plugin, which can take a minute...")
    if not plugin.is_installed() and plugin.name not in record.plugins:
        record.plugins.append(plugin.name)
        record.save()
    try:
        plugin.install()
    except CritiqorError as error:
        warn(f"✗ {error}")
        return False
    say(plugin.next_step)
    return True


def _start(service_arguments: Sequence[str]) -> None:
    try:
        manager().start()
    except Refused as refusal:
        if not running_service():
            warn(f"{manager().name} did not start the service: {refusal}. To run it yourself:")
            warn(f"  {shlex.join(service_command(service_arguments))} &")
        return
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not running_service() and time.monotonic() < deadline:
        time.sleep(0.2)
