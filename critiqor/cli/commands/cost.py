from pathlib import Path
from typing import TYPE_CHECKING

import click

from critiqor.cli import options, period
from critiqor.cli.terminal import say, table, warn
from critiqor.wording import counted, dollars, printable

if TYPE_CHECKING:
    from critiqor.fleet.spend import Dimension, Spend


@click.command("cost")
@period.option("--since", "Only calls since then: 12h, 7d, today or a date.")
@period.option("--until", "Only calls before then.")
@click.option(
    "--by",
    type=click.Choice(
        ["day", "agent", "model", "trigger", "job", "run", "project", "subagent"], case_sensitive=False
    ),
    default="day",
    show_default=True,
    help="What each row is.",
)
@options.as_json
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@period.runs_dir
@options.config
def command(
    since: float | None,
    until: float | None,
    by: "Dimension",
    as_json: bool,
    as_csv: bool,
    runs_dir: Path,
    config_path: Path | None,
) -> None:
    """Add up what the runs cost."""
    import json
    import math

    from critiqor.fleet.spend import Spending

    if as_json and as_csv:
        raise click.UsageError("Choose --json or --csv, not both.")
    period.check(since, until)
    spending = Spending(runs_dir, period.prices(config_path))
    report = spending.by(by, since or 0, math.inf if until is None else until)
    records = [{by: name, **_figures(spend)} for name, spend in report.rows.items()]
    if as_json:
        click.echo(json.dumps(records, indent=2))
    elif as_csv:
        _print_csv(by, records)
    elif report.rows:
        _print_table(by, report.rows)
    else:
        say(f"No model calls in {runs_dir}{' in that time' if since or until else ''}.")
    for problem in report.problems:
        warn(f"Not counted in full: {problem}")
    if report.problems:
        raise SystemExit(2)


def _figures(spend: "Spend") -> dict[str, object]:
    known = spend.known_dollars and round(spend.dollars, 6)
    return {
        "calls": spend.calls,
        "tokens": spend.tokens,
        "dollars": None if spend.unpriced_calls else known,
        "known_dollars": known,
        "unpriced_calls": spend.unpriced_calls,
    }


def _print_csv(by: str, records: list[dict[str, object]]) -> None:
    import csv
    import sys

    from critiqor.files import spreadsheet_cell
    from critiqor.fleet.spend import Spend

    writer = csv.DictWriter(sys.stdout, [by, *_figures(Spend())], lineterminator="\n")
    writer.writeheader()
    writer.writerows({**record, by: spreadsheet_cell(printable(str(record[by])))} for record in records)


def _print_table(by: str, rows: dict[str, "Spend"]) -> None:
    from critiqor.fleet.spend import Spend

    total = Spend()
    for spend in rows.values():
        total.add(spend)
    lines = [
        (name, f"{s.calls:,}", f"{s.tokens:,}", _cost(s)) for name, s in [*rows.items(), ("total", total)]
    ]
    table((by.capitalize(), "Model calls", "Tokens", "Cost"), lines)
    say("Dollars are list prices, which a subscription does not pay.")
    if total.unpriced_calls:
        say("`--by model` names the models with no price. Give them one under [prices] in critiqor.toml.")


def _cost(spend: "Spend") -> str:
    if spend.known_dollars is None or not spend.unpriced_calls:
        return dollars(spend.known_dollars)
    return f"{dollars(spend.dollars)} + {counted(spend.unpriced_calls, 'unpriced call')}"
