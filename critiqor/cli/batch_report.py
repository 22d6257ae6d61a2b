"""Printing a batch: diagnoses on stdout, and progress and problems on stderr."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from time import monotonic

import click

from critiqor.cli.outcome import say_outcome
from critiqor.cli.terminal import say, warn
from critiqor.diagnosis import Diagnosis
from critiqor.errors import CritiqorError
from critiqor.importing.batch import Report
from critiqor.importing.formats import known_formats
from critiqor.importing.inputs import Problem
from critiqor.importing.intake import Finished
from critiqor.runs.summary import badness, needs_look, summary_of
from critiqor.wording import counted, excerpt

SECONDS_BETWEEN_LOGGED_COUNTS = 5


def print_reports(reports: Iterable[Report], inputs: int, *, as_json: bool, worst_first: bool) -> bool:
    """Whether everything was read. Of several runs, people are shown those that need a look."""
    show = _as_line if as_json else _for_people
    held: list[Diagnosis] = []
    rest: Counter[str] = Counter()
    latest = None
    runs = problems = skipped = 0
    with _progress(inputs) as (advance, make_room):
        for report in reports:
            if isinstance(report, Finished):
                skipped += report.skipped
                advance()
                continue
            make_room()
            if not isinstance(report, Diagnosis):
                problems += isinstance(report, Problem)
                warn(f"Error: {report.message}" if isinstance(report, Problem) else report.message)
                continue
            runs, latest = runs + 1, report
            if as_json or needs_look(report):
                (held.append if worst_first else show)(report)
            else:
                rest[report.outcome.state if report.outcome else "unknown"] += 1
    for diagnosis in [latest] if latest and runs == 1 and rest else sorted(held, key=_badness):
        show(diagnosis)
    if not (runs or problems):
        raise CritiqorError(f"Found no agent runs there. The known formats are {known_formats()}.")
    if skipped:
        warn(f"Passed over {counted(skipped, 'file')} that held no log.")
    if runs and not as_json:
        say(_tally(runs, rest))
    return not problems


def _tally(runs: int, rest: Counter[str]) -> str:
    if runs == 1:
        return "1 run diagnosed. `critiqor dashboard` shows it."
    troubled = runs - rest.total()
    need = {0: "none needs", 1: "1 needs"}.get(troubled, f"{troubled:,} need")
    others = ", ".join(f"{number:,} {outcome}" for outcome, number in rest.most_common())
    counts = f" {'The rest' if troubled else 'Outcomes'}: {others}." if rest else ""
    return (
        f"{runs:,} runs diagnosed, and {need} a look.{counts}\n"
        "`critiqor runs` lists them all, and `critiqor dashboard` shows them."
    )


def _badness(diagnosis: Diagnosis) -> tuple[bool, int, float]:
    return badness(summary_of(diagnosis, "finalized", 0))


def _as_line(diagnosis: Diagnosis) -> None:
    # As ASCII, since some readers take a raw U+2028 for the end of a line.
    click.echo(json.dumps(diagnosis.model_dump(mode="json"), separators=(",", ":")))


def _for_people(diagnosis: Diagnosis) -> None:
    say_outcome(diagnosis)
    root = diagnosis.root_cause
    place = f", root cause at {root.source_ref}" if root and root.source_ref is not None else ""
    if diagnosis.title:
        say(f"  Task: {excerpt(diagnosis.title, 100)}")
    if diagnosis.source.path:
        say(f"  From: {diagnosis.source.path} ({diagnosis.source.format}){place}")
    say()


@contextmanager
def _progress(total: int) -> Iterator[tuple[Callable[[], None], Callable[[], None]]]:
    """A count that is redrawn on a terminal, and logged now and then anywhere else."""
    done, logged_at = 0, monotonic()
    redrawn = sys.stderr.isatty() and total > 1

    def make_room() -> None:
        if redrawn:
            click.echo("\r\x1b[K", err=True, nl=False)

    def advance() -> None:
        nonlocal done, logged_at
        done += 1
        if redrawn:
            click.echo(f"\r{done:,} of {total:,} done", err=True, nl=False)
        elif total > 1 and (done == total or monotonic() - logged_at > SECONDS_BETWEEN_LOGGED_COUNTS):
            logged_at = monotonic()
            warn(f"{done:,} of {total:,} done")

    try:
        yield advance, make_room
    finally:
        make_room()
