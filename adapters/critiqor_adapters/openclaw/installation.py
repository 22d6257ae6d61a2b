"""Installing the plugin for good, through OpenClaw's own commands."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyjson5

from critiqor.errors import CritiqorError
from critiqor.json_text import rewritten
from critiqor.users_files import text_in, write_over
from critiqor_adapters.openclaw.home import Home
from critiqor_adapters.openclaw.overlay import PLUGIN_ENTRY, refuse_if_barred
from critiqor_adapters.openclaw.program import PLUGIN_ID, OpenClaw, copy_plugin, plugin_folder

_ENTRY_KEY = f"plugins.entries.{PLUGIN_ID}"


def installed_folder(profile: Home) -> Path:
    return profile.state / "extensions" / PLUGIN_ID


def is_installed(profile: Home) -> bool:
    return (installed_folder(profile) / "index.js").is_file()


def install(program: OpenClaw, profile: Home) -> None:
    """Over an earlier copy, it is the upgrade."""
    refuse_if_barred(profile.plugin_settings(), profile)
    with _comments_kept(profile.config), tempfile.TemporaryDirectory() as scratch:
        # OpenClaw asks twice about a plugin from a local folder, even one that declares no capabilities.
        program.ask(
            ["plugins", "install", str(copy_plugin(Path(scratch))), "--force", "--accept-capabilities"]
        )
        if not _is_switched_on(_entry(profile)):
            program.ask(["config", "set", _ENTRY_KEY, json.dumps(PLUGIN_ENTRY), "--strict-json", "--merge"])


def uninstall(program: OpenClaw, profile: Home) -> None:
    with _comments_kept(profile.config):
        if installed_folder(profile).exists():
            program.ask(["plugins", "uninstall", PLUGIN_ID, "--force"])
        plugins = profile.plugin_settings()
        if entry := _entry(profile):  # OpenClaw leaves it behind, switched off
            program.ask(
                ["config", "unset", "plugins" if plugins == {"entries": {PLUGIN_ID: entry}} else _ENTRY_KEY]
            )


@contextmanager
def _comments_kept(config: Path) -> Iterator[None]:
    """OpenClaw saves its config as plain JSON, so what it changed is carried over into the user's text."""
    before = text_in(config)
    try:
        yield
    finally:
        if before and (after := text_in(config)) and after != before:
            old, new = (pyjson5.decode(text.removeprefix("\ufeff")) for text in (before, after))
            write_over(config, rewritten(before, old, new))


def remove_spool(profile: Home) -> None:
    shutil.rmtree(profile.spool.parent, ignore_errors=True)


def obstacles(profile: Home) -> Iterator[str]:
    """What keeps a Gateway from being recorded in full, each with its remedy."""
    plugins = profile.plugin_settings()
    try:
        refuse_if_barred(plugins, profile)
    except CritiqorError as error:
        yield str(error)
    if not is_installed(profile):
        yield f"The plugin is not installed in {profile.state}. Run `critiqor plugin install`."
        return
    if plugins.get("allow") and PLUGIN_ID not in plugins["allow"]:
        yield f"{profile.config} bars the plugin. Add {PLUGIN_ID} to plugins.allow."
    if not _is_switched_on(_entry(profile)):
        yield "The plugin is switched off, or may not see conversations. Run `critiqor plugin install` again."
    if _sources(installed_folder(profile)) != _sources(plugin_folder()):
        yield "The installed plugin is from another Critiqor. Run `critiqor plugin install` again."


def _entry(profile: Home) -> dict[str, Any]:
    entries = profile.plugin_settings().get("entries")
    entry = entries.get(PLUGIN_ID) if isinstance(entries, dict) else None
    return entry if isinstance(entry, dict) else {}


def _is_switched_on(entry: dict[str, Any]) -> bool:
    hooks = entry.get("hooks")
    return (
        entry.get("enabled") is True
        and isinstance(hooks, dict)
        and hooks.get("allowConversationAccess") is True
    )


def _sources(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in (folder / "index.js", *folder.glob("src/*.js"))}
