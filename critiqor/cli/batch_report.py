"""Printing a batch: diagnoses on stdout, and progress and problems on stderr."""

import json
import sys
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
from critiqor.wording import counted, excerpt

SECONDS_BETWEEN_LOGGED_COUNTS = 5


def print_reports(reports: Iterable[Report], inputs: int, *, as_json: bool, worst_first: bool) -> bool:
    """Whether everything was read."""
    show = _as_line if as_json else _for_people
    held: list[Diagnosis] = []
    runs = troubled = problems = skipped = 0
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
            runs += 1
            troubled += bool(report.failures)
            (held.append if worst_first else show)(report)
    for diagnosis in sorted(held, key=_badness):
        show(diagnosis)
    if not (runs or problems):
        raise CritiqorError(f"Found no agent runs there. The known formats are {known_formats()}.")
    if skipped:
        warn(f"Passed over {counted(skipped, 'file')} that held no log.")
    if runs and not as_json:
        say(f"{counted(runs, 'run')} diagnosed, {troubled:,} with findings. `critiqor dashboard` shows them.")
    return not problems


def _badness(diagnosis: Diagnosis) -> tuple[bool, int, float]:
    # A session too short to judge scores low, and is still not the one to look at first.
    return not diagnosis.failures, diagnosis.trust_score, -(diagnosis.cost_analysis.total_cost or 0)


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
