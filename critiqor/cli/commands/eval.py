import sys
from pathlib import Path
from typing import Any

import click

from critiqor.cli import options
from critiqor.cli.terminal import say, table, warn

CALIBRATION = ("critic_agreement", "critic_steadiness", "retry_gain")
CSV_COLUMNS = (
    "case",
    "topic",
    "evaluator",
    "status",
    "score",
    "reason",
    "model",
    "tokens",
    "cost",
    "duration_ms",
)


@click.command("eval")
@click.argument("targets", nargs=-1, metavar="[RUN | FILE]...")
@click.option("--all", "all_runs", is_flag=True, help="Evaluate every stored run.")
@click.option("-e", "--evaluator", "names", multiple=True, help="Run only this evaluator. Repeatable.")
@click.option("--model", help="The judge, such as openai/gpt-4o. The evaluated text is sent to it.")
@click.option("--second-model", help="A second judge, for calibration.")
@click.option("--base-url", help="The judge's address, if it is not its provider's usual one.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=60,
    help="Seconds for a request, and for an evaluator between requests.",
)
@click.option("--calibrate", is_flag=True, help="Evaluate the critic itself, against the second judge.")
@click.option("--expect-agents", metavar="NAMES", help='The agents a run should have called, or "none".')
@click.option(
    "--needs-fresh-facts", is_flag=True, help="The runs' tasks cannot be answered without a search."
)
@click.option(
    "--concurrency", type=click.IntRange(1, 64), default=4, show_default=True, help="Cases at once."
)
@click.option(
    "--gate", is_flag=True, help="Exit with 1 if anything failed or was not judged, or nothing passed."
)
@click.option("--list", "list_only", is_flag=True, help="List the installed evaluators.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.as_json
@options.runs_dir
@options.config
def command(
    targets: tuple[str, ...],
    all_runs: bool,
    names: tuple[str, ...],
    model: str | None,
    second_model: str | None,
    base_url: str | None,
    timeout: float,
    calibrate: bool,
    expect_agents: str | None,
    needs_fresh_facts: bool,
    concurrency: int,
    gate: bool,
    list_only: bool,
    as_csv: bool,
    as_json: bool,
    runs_dir: Path,
    config_path: Path | None,
) -> None:
    """Judge the answers of stored runs (the latest by default) or of a file of cases."""
    from critiqor.critic.evaluation import choose, evaluate, installed_evaluators, report
    from critiqor.critic.hung_evaluators import Patience
    from critiqor.critic.model import Model
    from critiqor.critic.targets import cases_named
    from critiqor.runs.store import RunStore

    if as_json and as_csv:
        raise click.UsageError("Choose one of --json and --csv.")
    if (second_model or base_url) and not model:
        raise click.UsageError("--second-model and --base-url need --model.")
    if list_only:
        _list(as_json)
        return
    for plugin in installed_evaluators():
        if plugin.error:
            warn(f"The evaluator {plugin.name} ({plugin.package}) is broken: {plugin.error}")
    judges = ((model, base_url), (second_model, None))
    models = [Model(name, base_url=url, timeout=timeout, config=config_path) for name, url in judges if name]
    patience = Patience(timeout)
    evaluators = choose([*names, *(CALIBRATION if calibrate else ())], models, patience)
    store = RunStore(runs_dir)
    targets += tuple(folder.id for folder in store.all()) if all_runs else ()
    cases = cases_named(targets, store, expect_agents, needs_fresh_facts)
    found = report(evaluate(cases, evaluators, store, concurrency, patience), evaluators, patience)
    (_print_json if as_json else _print_csv if as_csv else _print_table)(found)
    for problem in found["problems"]:
        warn(f"Error: {problem}")
    statuses = {row["status"] for row in found["results"]} - {"not_applicable"}
    sys.exit(2 if found["problems"] else 1 if gate and statuses != {"passed"} else 0)


def _list(as_json: bool) -> None:
    from critiqor.critic.evaluation import installed_evaluators

    rows = [
        {
            "name": plugin.name,
            "package": plugin.package,
            "models": plugin.target.models_needed if plugin.target else None,
            "checks": (plugin.target.__doc__ or "").partition("\n")[0] if plugin.target else None,
            "error": plugin.error,
        }
        for plugin in installed_evaluators()
    ]
    if as_json:
        _print_json(rows)
    else:
        lines = ((r["name"], r["package"], r["models"] or "", r["error"] or r["checks"]) for r in rows)
        table(("Evaluator", "Package", "Models", "Passes when"), lines)


def _print_json(found: object) -> None:
    import json

    click.echo(json.dumps(found, indent=2))


def _print_csv(found: dict[str, Any]) -> None:
    import csv
    import io

    from critiqor.files import spreadsheet_cell
    from critiqor.wording import printable

    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(CSV_COLUMNS)
    for row in found["results"]:
        cells = (spreadsheet_cell(row[column]) for column in CSV_COLUMNS)
        writer.writerow(printable(cell) if isinstance(cell, str) else cell for cell in cells)
    click.echo(sheet.getvalue(), nl=False)


def _print_table(found: dict[str, Any]) -> None:
    from critiqor.wording import counted, dollars

    rows = [
        (
            row["case"],
            row["evaluator"],
            row["status"].replace("_", " "),
            "" if row["score"] is None else f"{row['score']:.2f}",
            row["reason"],
        )
        for row in found["results"]
    ]
    table(("Case", "Evaluator", "Result", "Score", "Why"), rows)
    say()
    for total in found["summary"]:
        counts = (f"{n} {status.replace('_', ' ')}" for status, n in total["counts"].items() if n)
        say(f"{total['evaluator']}: {', '.join(counts) or 'no case'}. {total['note'] or ''}".rstrip())
    if found["tokens"]:
        say(f"Judging took {counted(found['tokens'], 'token')}. Cost: {dollars(found['cost'])}.")
