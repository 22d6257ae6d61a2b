"""How often the diagnosis agrees with the labels of published runs.

    python -m benchmarks.accuracy CORPUS [--part held-out|tuning|all] [--apart SOURCE] [--draw 100]

CORPUS holds the runs and `labels.jsonl`, as a folder or an archive; docs/accuracy.md describes both.
"""

import json
import random
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.corpus import Case, load
from critiqor.events import ToolCallEvent

PUBLISHED_STEP_ACCURACY = {"who-and-when": 0.46, "agentrx-tau": 0.427, "agentrx-magentic": 0.364}
"""The best, with model judges: arXiv 2606.00765 and 2602.02475."""


def repeated_calls(case: Case) -> int:
    calls = [
        (e.tool, json.dumps(e.args, sort_keys=True)) for e in case.events if isinstance(e, ToolCallEvent)
    ]
    return len(calls) - len(set(calls))


BASELINES: dict[str, Callable[[Case], float]] = {
    "messages": lambda case: len({event.source_ref for event in case.events}),
    "tool calls": lambda case: case.diagnosis.metrics.tool_calls,
    "tool errors": lambda case: case.diagnosis.metrics.failed_tool_calls,
    "repeated calls": repeated_calls,
}


def auroc(failures: Sequence[float], successes: Sequence[float]) -> float:
    """The chance that a failed run has the higher value, with ties counted half."""
    wins = sum((bad > good) + (bad == good) / 2 for bad in failures for good in successes)
    return wins / (len(failures) * len(successes))


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.0%})" if total else "no such run"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def rate_row(measure: str, hits: Sequence[bool], *, most: float = 1, least: float = 0) -> str:
    target = f"at most {most:.0%}" if most < 1 else f"at least {least:.0%}"
    met = verdict(least * len(hits) <= sum(hits) <= most * len(hits)) if hits else "not testable"
    return f"{measure} | {share(sum(hits), len(hits))} | {target} | {met}"


def rate_rows(cases: Sequence[Case], everything: Sequence[Case]) -> list[str]:
    successes, failures = [c for c in cases if not c.failed], [c for c in cases if c.failed]
    return [
        rate_row("failures flagged", [c.flagged for c in failures], least=0.45),
        rate_row("successes flagged", [c.flagged for c in successes], most=0.08),
        rate_row("successes with a high finding", [c.alarmed for c in everything if not c.failed], most=0.02),
        rate_row("failures called safe", [c.called_safe for c in failures], most=0.35),
        rate_row("successes called safe", [c.called_safe for c in successes], least=0.5),
    ]


def ranking_rows(cases: Sequence[Case]) -> list[str]:
    """Failure rates differ by source, so AUROC is taken within each and averaged by size."""
    sources = [own for own in by_source(cases).values() if len({case.failed for case in own}) == 2]

    def measure(value: Callable[[Case], float]) -> float:
        each = (
            auroc(*([value(c) for c in own if c.failed is side] for side in (True, False))) for own in sources
        )
        return sum(area * len(own) for area, own in zip(each, sources, strict=True)) / sum(map(len, sources))

    if not sources:
        return []
    ours = measure(lambda case: -case.diagnosis.trust_score)
    beside = ", ".join(f"{name} {measure(value):.2f}" for name, value in BASELINES.items())
    return [f"AUROC of the trust score | {ours:.2f} | at least 0.68; {beside} | {verdict(ours >= 0.68)}"]


def by_source(cases: Sequence[Case]) -> dict[str, list[Case]]:
    return {name: [c for c in cases if c.source == name] for name in sorted({case.source for case in cases})}


def root_cause_rows(source: str, cases: Sequence[Case]) -> list[str]:
    labelled = [case for case in cases if case.root_steps]
    if not labelled:
        return []
    hits = sum(case.blamed_step in case.root_steps for case in labelled)
    step, constant = Counter(step for case in labelled for step in sorted(case.root_steps)).most_common(1)[0]
    beside = f"above always step {step}: {share(constant, len(labelled))}"
    published = PUBLISHED_STEP_ACCURACY.get(source, 0)
    if published:
        beside += f"; published {published:.1%}"
    met = verdict(hits > constant and hits / len(labelled) > published)
    rows = [f"root cause at the labelled step | {share(hits, len(labelled))} | {beside} | {met}"]
    if any(case.error_steps != case.root_steps for case in labelled):
        any_step = sum(case.blamed_step in case.error_steps for case in labelled)
        rows.append(f"root cause at any labelled error | {share(any_step, len(labelled))} | |")
    return rows


def table(cases: Sequence[Case], apart: Sequence[str]) -> str:
    lines = ["| source | measure | measured | target; baselines | |", "|---|---|---|---|---|"]
    pooled = [case for case in cases if case.source not in apart]
    lines += [f"| pooled | {row} |" for row in (*rate_rows(pooled, cases), *ranking_rows(pooled))]
    for source, own in by_source(cases).items():
        rows = [*rate_rows(own, own), *ranking_rows(own), *root_cause_rows(source, own)]
        lines += [f"| {source} | {row} |" for row in rows]
    return "\n".join(lines)


def drawn(cases: Sequence[Case], count: int, seed: int) -> str:
    """Findings at random, each with the messages that it cites, to be read against their runs."""
    found = [(case, finding) for case in cases for finding in case.diagnosis.findings]
    lines = [f"{min(count, len(found))} of {len(found)} findings"]
    for case, finding in random.Random(seed).sample(found, min(count, len(found))):
        cited = dict.fromkeys(case.events[int(event[1:]) - 1].source_ref for event in finding.evidence)
        lines.append(f"{case.file} {list(cited)} {finding.detector} ({finding.severity}): {finding.summary}")
    return "\n".join(lines)


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--part", type=click.Choice(["held-out", "tuning", "all"]), default="held-out", show_default=True
)
@click.option(
    "--apart",
    multiple=True,
    default=["clawarena"],
    show_default=True,
    help="A source that is pooled only for false alarms, because its runs fail by wrong content.",
)
@click.option("--draw", type=click.IntRange(1), help="List this many findings at random, and no table.")
@click.option("--seed", default=0, show_default=True)
def main(corpus: Path, part: str, apart: tuple[str, ...], draw: int | None, seed: int) -> None:
    with TemporaryDirectory() as scratch:
        folder = corpus if corpus.is_dir() else Path(scratch)
        if corpus.is_file():
            shutil.unpack_archive(corpus, folder, filter="data")
        if not (folder / "labels.jsonl").is_file():
            raise click.UsageError(f"{corpus} holds no labels.jsonl. docs/accuracy.md describes the file.")
        cases = load(folder, part)
    click.echo(
        drawn(cases, draw, seed) if draw else f"{len(cases)} runs, part: {part}\n\n{table(cases, apart)}"
    )


if __name__ == "__main__":
    main()
