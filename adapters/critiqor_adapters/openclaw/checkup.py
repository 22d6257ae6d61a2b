"""Checks, one after another, all that `critiqor monitor openclaw` depends on."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from critiqor.agent import Probe
from critiqor.errors import CritiqorError
from critiqor.runs.evidence import read_events
from critiqor.runs.folder import RunFolder
from critiqor_adapters.openclaw.home import Home
from critiqor_adapters.openclaw.installation import is_installed, obstacles
from critiqor_adapters.openclaw.overlay import launch_environment, overlay_for
from critiqor_adapters.openclaw.program import PLUGIN_ID, TESTED_VERSION, OpenClaw

NEEDED_HOOKS = {"before_message_write", "before_tool_call", "after_tool_call", "llm_input", "agent_end"}


def check_openclaw(env: Mapping[str, str]) -> Iterator[Probe]:
    """It ends at the first failure, since each check needs those before it."""
    name = "openclaw"
    try:
        program = OpenClaw.find()
        yield Probe(name, "ok", f"OpenClaw is at {program.path}")
        name = "version"
        yield _version_check(program)
        name = "config"
        profile = Home.locate(env)
        overlay = overlay_for(profile)
        if profile.config.exists():
            yield Probe(name, "ok", f"{profile.config} lets the plugin in")
        else:
            yield Probe(name, "warning", f"There is no {profile.config}. `openclaw onboard` sets up a model.")
        name = "plugin"
        _load_plugin(program, profile, overlay)
        yield Probe(name, "ok", "The plugin loads in OpenClaw, registers its hooks and writes evidence")
        if is_installed(profile):
            yield from (Probe("gateway", "warning", obstacle) for obstacle in obstacles(profile))
    except CritiqorError as error:
        yield Probe(name, "failed", str(error))


def _version_check(program: OpenClaw) -> Probe:
    found = re.search(r"\d{4}\.\d{1,3}\.\d{1,3}", program.version or program.ask(["--version"]))
    if found and found[0] == TESTED_VERSION:
        return Probe("version", "ok", f"Version {TESTED_VERSION} is the one that Critiqor is tested with")
    return Probe(
        "version",
        "warning",
        f"This is version {found[0] if found else 'unknown'}, and Critiqor is tested with {TESTED_VERSION}. "
        f"If runs come out empty: `npm install -g openclaw@{TESTED_VERSION}`.",
    )


def _load_plugin(program: OpenClaw, profile: Home, overlay: dict[str, Any]) -> None:
    with tempfile.TemporaryDirectory(prefix="critiqor-") as scratch:
        folder = RunFolder(Path(scratch))
        folder.append([])
        env = launch_environment(overlay, profile, folder.path)
        answer = program.ask(["plugins", "inspect", PLUGIN_ID, "--runtime", "--json"], env)
        wrote = any(read_events(folder))
    advice = f"Install the tested version: `npm install -g openclaw@{TESTED_VERSION}`."
    try:
        report = json.loads(answer[answer.find("{") :])
        plugin, hooks = report["plugin"], {hook["name"] for hook in report.get("typedHooks", [])}
        fault = None if plugin["status"] == "loaded" else plugin.get("error") or plugin["status"]
    except (ValueError, LookupError, TypeError) as error:
        raise CritiqorError(f"OpenClaw's report on the plugin cannot be read. {advice}") from error
    if fault:
        raise CritiqorError(f"OpenClaw did not load the plugin: {fault}. {advice}")
    if missing := NEEDED_HOOKS - hooks:
        raise CritiqorError(f"OpenClaw refused the plugin's hooks {', '.join(sorted(missing))}. {advice}")
    if not wrote:
        raise CritiqorError("The plugin loaded but wrote nothing. Check that the disk has room.")
