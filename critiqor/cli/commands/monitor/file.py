from pathlib import Path
from typing import Any

import click

from critiqor.cli import options
from critiqor.cli.terminal import warn


@click.command("file")
@click.argument("path", type=click.Path(dir_okay=False, path_type=Path))
@options.live
@options.budget
@options.runs_dir
@options.config
@options.port
@options.no_browser
def command(path: Path, **common: Any) -> None:
    """Follow a growing log, from its start, in any known format that has one record to a line."""
    from critiqor.cli.monitoring import Monitor, Watch
    from critiqor.diagnosis import Source
    from critiqor.live.file_source import FileSource, key_to_go_on_with
    from critiqor.runs.store import RunStore

    doing = f"Following {path}." if path.exists() else f"Waiting for {path} to appear."

    async def listen(watch: Watch) -> None:
        await watch.in_foreground(doing)
        await FileSource(path, watch.first, warn).follow(
            lambda: watch.should_stop() or watch.first.folder.sealed
        )

    monitor = Monitor(**common)
    monitor.run(Source(path=str(path)), listen, key_to_go_on_with(path, RunStore(monitor.runs_dir)))
