import shutil
import sys
from pathlib import Path
from typing import Any

import click

from critiqor.cli import options
from critiqor.cli.terminal import say


@click.command("claude-code")
@click.argument("args", metavar="[-- ARGS]", nargs=-1)
@click.option("--attach", is_flag=True, help="Start nothing, and follow the sessions of every project.")
@options.live
@options.budget
@options.runs_dir
@options.config
@options.port
@options.no_browser
def command(args: tuple[str, ...], attach: bool, **common: Any) -> None:
    """Run `claude ARGS`, and record the sessions of this directory from their transcripts.

    Nothing is added to Claude Code or to its settings.
    """
    import anyio

    from critiqor.cli.monitoring import Monitor, Watch
    from critiqor.errors import CritiqorError
    from critiqor.live.child import exit_code, on_terminal
    from critiqor.live.logs import logging_to
    from critiqor_adapters.claude_code.files import projects_folder
    from critiqor_adapters.claude_code.watcher import SOURCE, Watcher

    if attach and args:
        raise click.UsageError("--attach starts nothing, so it takes no arguments for Claude Code.")
    program = None if attach else shutil.which("claude")
    if args and not program:
        raise CritiqorError("There is no `claude` on the PATH. Install Claude Code, or use --attach.")
    if not (attach or program):
        say("There is no `claude` on the PATH, so start Claude Code yourself.")
    watcher = Watcher(Path.cwd() if program else None)

    async def follow(watch: Watch) -> None:
        await watch.in_foreground(f"Following the sessions in {projects_folder()}.")
        await watcher.watch(watch.next_recording, watch.should_stop)

    async def launch(watch: Watch) -> int:
        say("Launching Claude Code...")
        with logging_to(watch.first.folder.log_path):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(watcher.watch, watch.next_recording, watch.should_stop)
                try:
                    with on_terminal([str(program), *args]) as child:
                        await anyio.to_thread.run_sync(child.wait)
                finally:
                    watch.stopped.set()
        return exit_code(child)

    sys.exit(Monitor(**common).run(SOURCE, launch if program else follow))
