from pathlib import Path

import click

from critiqor.cli import options, period
from critiqor.cli.terminal import say, warn

PIPED_SIZE = 110, 40
WIDEST = 160


@click.command("digest")
@period.option("--since", "The start of the period: 12h, 7d, today or a date.  [default: 24h before its end]")
@period.option("--until", "Its end.  [default: now]")
@options.as_json
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown.")
@click.option(
    "--send", is_flag=True, help="Also send it to the alert destinations. Exits with 1 if one fails."
)
@period.runs_dir
@options.config
def command(
    since: float | None,
    until: float | None,
    as_json: bool,
    as_markdown: bool,
    send: bool,
    runs_dir: Path,
    config_path: Path | None,
) -> None:
    """Sum up what your agents did, what it cost, and what to fix first."""
    import json
    import shutil
    import sys
    import time

    from critiqor.fleet.digest import digest_of
    from critiqor.fleet.search import current_summaries
    from critiqor.fleet.spend import Spending
    from critiqor.runs.store import RunStore

    if as_json and as_markdown:
        raise click.UsageError("Choose --json or --markdown, not both.")
    period.check(since, time.time() if until is None else until)
    settings = period.settings(config_path)
    spending = Spending(runs_dir, period.prices(config_path))
    digest = digest_of(current_summaries(RunStore(runs_dir), settings), spending, since, until)
    if as_json:
        click.echo(json.dumps(digest.model_dump(mode="json"), indent=2))
    elif as_markdown:
        from critiqor.cli.digest_markdown import markdown

        say(markdown(digest))
    else:
        from critiqor.cli.digest_screen import screen

        width, height = shutil.get_terminal_size() if sys.stdout.isatty() else PIPED_SIZE
        say("\n".join(screen(digest, min(max(width, 40), WIDEST), height)))
    for problem in digest.problems:
        warn(f"Not counted in full: {problem}")
    if send:
        from critiqor.alerts.digest import digest_alert
        from critiqor.cli.sending import send_now

        rules = settings().alerts
        if not send_now(digest_alert(digest, include_text=rules.include_text), rules, report=warn):
            raise SystemExit(1)
    if digest.problems:
        raise SystemExit(2)
