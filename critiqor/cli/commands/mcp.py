from pathlib import Path

import click

from critiqor.cli import options
from critiqor.errors import CritiqorError


@click.command("mcp")
@options.runs_dir
@options.config
def command(runs_dir: Path, config_path: Path | None) -> None:
    """Let your own agent read the runs, as an MCP server on the standard input and output.

    It changes nothing. Register it with your agent: `claude mcp add critiqor -- critiqor mcp`.
    """
    from importlib.util import find_spec

    from critiqor.runs.store import RunStore
    from critiqor.settings_file import load_settings

    if not find_spec("mcp"):
        raise CritiqorError('This needs the MCP SDK. In the Critiqor checkout, run: pip install ".[mcp]"')
    from critiqor.server.mcp.tools import mcp_server

    load_settings(config_path)  # a mistake in it is best told now
    mcp_server(RunStore(runs_dir), lambda: load_settings(config_path)).run("stdio")
