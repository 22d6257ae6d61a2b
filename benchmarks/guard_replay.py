"""How often the guard would have acted on published runs, by whether they succeeded.

    python -m benchmarks.guard_replay CORPUS [--part held-out|tuning|all] [--list]

CORPUS is as for `benchmarks.accuracy`. The guard is asked before each call and at each final reply, and the
run goes on as it was recorded. So this counts interruptions, and not what would have come of them.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import click

from benchmarks.corpus import Case, load
from critiqor.analysis.engine import Engine
from critiqor.events import Event, Message, ToolCallEvent
from critiqor.guard.decision import Decision
from critiqor.guard.referee import Referee
from critiqor.hooks import Question
from critiqor.settings import Guard, Settings

TARGETS = {"a call refused": 0.01, "sent back": 0.05}


def decisions(case: Case) -> Iterator[Decision]:
    engine = Engine(source=case.diagnosis.source, settings=Settings(guard=Guard(mode="dry-run")))
    referee = Referee(engine)
    question = None
    for event, following in pairwise([*case.events, None]):
        referee.follow([event], engine.feed(event))
        question = question or question_at(event)
        # An agent that hands in a diff has not finished until it has done so.
        if question and "submission" not in getattr(following, "details", ()):
            if decision := referee.decide(question, event.time or 0):
                yield decision
            question = None


def question_at(event: Event) -> Question | None:
    if isinstance(event, ToolCallEvent):
        return Question(moment="call", session=event.session, call=event)
    if isinstance(event, Message) and event.role == "assistant" and event.final and event.parent is None:
        return Question(moment="finish", session=event.session, reply=event.text)
    return None


def kind_of(decision: Decision) -> str:
    return "sent back" if decision.act == "send_back" else "a call refused"


def rows(source: str, runs: Sequence[tuple[Case, list[Decision]]]) -> Iterator[str]:
    for kind, target in TARGETS.items():
        cells = []
        for failed in (False, True):
            own = [kind in map(kind_of, decided) for case, decided in runs if case.failed == failed]
            cells.append(f"{sum(own)} of {len(own)} ({sum(own) / max(len(own), 1):.1%})")
            if not failed:
                met = "met" if sum(own) <= target * len(own) else "MISSED"
                cells.append(f"at most {target:.0%}: {met}" if source == "all" else "")
        yield f"| {source} | {kind} | {' | '.join(cells)} |"


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--part", type=click.Choice(["held-out", "tuning", "all"]), default="held-out", show_default=True
)
@click.option("--list", "listed", is_flag=True, help="Also print the first thing said to each run.")
def main(corpus: Path, part: str, listed: bool) -> None:
    if not (corpus / "labels.jsonl").is_file():
        raise click.UsageError(f"{corpus} holds no labels.jsonl. docs/accuracy.md describes the file.")
    runs = [(case, list(decisions(case))) for case in load(corpus, part)]
    click.echo("| source | the guard's act | successful runs | target | failed runs |\n|---|---|---|---|---|")
    for source in [*sorted({case.source for case, _ in runs}), "all"]:
        click.echo("\n".join(rows(source, [run for run in runs if source in ("all", run[0].source)])))
    for case, decided in runs:
        if listed and decided:
            click.echo(f"{'failed' if case.failed else 'passed'} {case.file}: {decided[0].reason}")


if __name__ == "__main__":
    main()
