"""Loading the plugin for one launch, through a config of ours that includes the user's own."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.files import write_atomically
from critiqor_adapters.openclaw.home import Home
from critiqor_adapters.openclaw.program import PLUGIN_ID, copy_plugin

PLUGIN_ENTRY = {"enabled": True, "hooks": {"allowConversationAccess": True}}


def overlay_for(profile: Home) -> dict[str, Any]:
    """OpenClaw merges it over what it includes, and joins the lists of the two."""
    theirs = profile.plugin_settings()
    refuse_if_barred(theirs, profile)
    plugins: dict[str, Any] = {"entries": {PLUGIN_ID: PLUGIN_ENTRY}}
    if theirs.get("allow"):  # without a list all plugins are allowed, and one of ours would bar the others
        plugins["allow"] = [PLUGIN_ID]
    included = {"$include": str(profile.config)} if profile.config.exists() else {}
    return {**included, "plugins": plugins}


def refuse_if_barred(plugins: Mapping[str, Any], profile: Home) -> None:
    if plugins.get("enabled") is False:
        raise CritiqorError(
            f"{profile.config} turns all plugins off, so nothing can be recorded. Remove plugins.enabled, or "
            "read the session afterwards with `critiqor diagnose`."
        )
    if isinstance(denied := plugins.get("deny"), list) and PLUGIN_ID in denied:
        raise CritiqorError(f"{profile.config} bars the plugin. Remove {PLUGIN_ID} from plugins.deny.")


def launch_environment(overlay: Mapping[str, Any], profile: Home, folder: Path) -> dict[str, str]:
    """Writes overlay and plugin into `folder`, and gives the environment in which OpenClaw records there."""
    path = folder.absolute() / "launch" / "openclaw.json"
    path.parent.mkdir(mode=0o700, exist_ok=True)
    plugins = {**overlay["plugins"], "load": {"paths": [str(copy_plugin(path.parent))]}}
    write_atomically(path, json.dumps({**overlay, "plugins": plugins}, indent=2), durable=False)
    # The config may be a link into a dotfiles folder.
    roots = [profile.config.parent, profile.config.resolve().parent, os.environ.get("OPENCLAW_INCLUDE_ROOTS")]
    return {
        **os.environ,
        "CRITIQOR_RUN": str(folder.absolute()),
        "OPENCLAW_CONFIG_PATH": str(path),
        "OPENCLAW_STATE_DIR": str(profile.state),
        "OPENCLAW_INCLUDE_ROOTS": os.pathsep.join(dict.fromkeys(str(root) for root in roots if root)),
    }
