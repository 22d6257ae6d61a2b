from contextlib import suppress
from pathlib import Path
from typing import get_args

import click

from critiqor.cli import options
from critiqor.cli.terminal import say, warn
from critiqor.errors import CritiqorError
from critiqor.index.visibility import MEANINGS, Visibility


@click.command("publish")
@click.argument("run_id", metavar="RUN")
@click.option("--to", "url", metavar="URL", help="The index.  [default: url under [index] in the settings]")
@click.option("--key", envvar="CRITIQOR_INDEX_KEY", show_envvar=True, help="Your tenant's key.")
@click.option("--agent", help="The agent's id at the index.  [default: its name in the run]")
@click.option("--category", help="Where it is ranked.  [default: category under [index], or general]")
@click.option(
    "--visibility",
    type=click.Choice(get_args(Visibility), case_sensitive=False),
    help="Who sees it; also stored with the run.  [default: the run's own, which starts as private]",
)
@click.option("--dry-run", is_flag=True, help="Print the JSON that would be sent, and send nothing.")
@options.runs_dir
@options.config
def command(
    run_id: str,
    url: str | None,
    key: str | None,
    agent: str | None,
    category: str | None,
    visibility: Visibility | None,
    dry_run: bool,
    runs_dir: Path,
    config_path: Path | None,
) -> None:
    """Send a run's scores to an index. Prompts, arguments and outputs are never sent."""
    import json

    from critiqor.index.client import IndexClient
    from critiqor.index.publishing import payload_of, publish
    from critiqor.runs.store import RunStore
    from critiqor.settings_file import load_settings

    settings = load_settings(config_path).index
    folder = RunStore(runs_dir).get(run_id)
    payload = payload_of(folder, category or settings.category, agent=agent, visibility=visibility)
    if dry_run:
        click.echo(json.dumps(payload, indent=2))
        warn("Nothing was sent.")
        return
    if not (url := url or settings.url):
        raise CritiqorError("No index to send to. Give --to URL, or set url under [index] in critiqor.toml.")
    if not key:
        raise CritiqorError(
            "Publishing needs a key. Set CRITIQOR_INDEX_KEY to one from `critiqor index key create`."
        )
    with IndexClient(url, key, timeout=60) as client:
        if visibility:
            folder.set_visibility("public" if visibility == "public_benchmark_opt_in" else visibility)
        receipt = publish(client, payload)
    with suppress(OSError):  # a read-only run can be published too
        folder.note_published(client.url, payload["visibility"].removesuffix("_benchmark_opt_in"))
    if receipt.status == "accepted":
        say(f"Published {folder.id} to {client.url} as {receipt.run_id}.")
    else:
        say(f"{folder.id} is already at {client.url} as {receipt.run_id}. Only its visibility can change.")
    say(f"Visibility: {receipt.visibility}. {MEANINGS[receipt.visibility or 'private']}")
