"""How often the diagnosis agrees with people's labels on published runs.

    python -m benchmarks.accuracy CORPUS [--part held-out|tuning|all] [--draw 100]

CORPUS holds the runs and `labels.jsonl`; docs/accuracy.md describes both. Labels are read here and nowhere
else.
"""

import hashlib
import json
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from critiqor.analysis.engine import diagnose_events
from critiqor.diagnosis import Diagnosis
from critiqor.events import Event, ToolCallEvent
from critiqor.importing.formats import read_file

PUBLISHED_STEP_ACCURACY = {"who-and-when": 0.142}
"""Zhang et al. 2025, arXiv 2505.00212, with model judges."""


@dataclass(frozen=True)
class Case:
    file: str
    source: str
    failed: bool
    root_steps: frozenset[int]
    error_steps: frozenset[int]
    events: list[Event]
    diagnosis: Diagnosis

    @property
    def alarmed(self) -> bool:
        return any(finding.severity in ("high", "critical") for finding in self.diagnosis.findings)

    @property
    def blamed_step(self) -> int | str | None:
        return self.diagnosis.root_cause.source_ref if self.diagnosis.root_cause else None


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


def part_of(task: str) -> str:
    """By task, so that all trials of a task, in whichever source, fall on one side."""
    return "held-out" if hashlib.sha256(task.encode()).digest()[0] % 2 else "tuning"


def load(corpus: Path, part: str) -> list[Case]:
    cases = []
    for line in (corpus / "labels.jsonl").read_text(encoding="utf-8-sig").splitlines():
        label = json.loads(line) if line.strip() else None
        if label and part in ("all", part_of(str(label["task"]))):
            events = [event for run in read_file(corpus / label["file"]) for event in run]
            errors = label.get("errors") or []
            cases.append(
                Case(
                    file=label["file"],
                    source=label["source"],
                    failed=label["outcome"] == "failure",
                    root_steps=frozenset(error["step"] for error in errors if error["root_cause"]),
                    error_steps=frozenset(error["step"] for error in errors),
                    events=events,
                    diagnosis=diagnose_events(events),
                )
            )
    return cases


def auroc(failures: Sequence[float], successes: Sequence[float]) -> float:
    """The chance that a failed run has the higher value, with ties counted half."""
    wins = sum((bad > good) + (bad == good) / 2 for bad in failures for good in successes)
    return wins / (len(failures) * len(successes))


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.0%})" if total else "no such run"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def alarm_rows(cases: Sequence[Case]) -> list[str]:
    successes, failures = [c for c in cases if not c.failed], [c for c in cases if c.failed]
    false_alarms, alarms = sum(c.alarmed for c in successes), sum(c.alarmed for c in cases)
    rows = []
    if successes:
        met = verdict(false_alarms <= 0.02 * len(successes))
        rows.append(
            f"successes with a high finding | {share(false_alarms, len(successes))} | at most 2% | {met}"
        )
        rows.append(
            "successes with any finding | "
            f"{share(sum(bool(c.diagnosis.findings) for c in successes), len(successes))} | |"
        )
    # Where every run failed, any alarm is right by default.
    met = verdict(alarms - false_alarms >= 0.9 * alarms) if alarms and successes else "not testable"
    rows.append(
        f"runs with a high finding that failed | {share(alarms - false_alarms, alarms)} | at least 90% "
        f"| {met}"
    )
    rows.append(
        "failures with any finding | "
        f"{share(sum(bool(c.diagnosis.findings) for c in failures), len(failures))} | |"
    )
    return rows


def ranking_rows(cases: Sequence[Case]) -> list[str]:
    def measure(value: Callable[[Case], float]) -> float:
        return auroc([value(c) for c in cases if c.failed], [value(c) for c in cases if not c.failed])

    if len({case.failed for case in cases}) < 2:
        return []
    ours = measure(lambda case: -case.diagnosis.trust_score)
    baselines = {name: measure(value) for name, value in BASELINES.items()}
    beside = ", ".join(f"{name} {value:.2f}" for name, value in baselines.items())
    return [
        f"AUROC of the trust score | {ours:.2f} | above {beside} | {verdict(ours > max(baselines.values()))}"
    ]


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


def table(cases: Sequence[Case]) -> str:
    lines = ["| source | measure | measured | target | |", "|---|---|---|---|---|"]
    for source in sorted({case.source for case in cases}):
        own = [case for case in cases if case.source == source]
        rows = [*alarm_rows(own), *ranking_rows(own), *root_cause_rows(source, own)]
        lines += [f"| {source} | {row} |" for row in rows]
    return "\n".join([*lines, *(f"| all | {row} |" for row in alarm_rows(cases))])


def drawn(cases: Sequence[Case], count: int, seed: int) -> str:
    """Findings at random, each with the messages that it cites, to be read against their runs."""
    found = [(case, finding) for case in cases for finding in case.diagnosis.findings]
    lines = [f"{min(count, len(found))} of {len(found)} findings"]
    for case, finding in random.Random(seed).sample(found, min(count, len(found))):
        cited = dict.fromkeys(case.events[int(event[1:]) - 1].source_ref for event in finding.evidence)
        lines.append(f"{case.file} {list(cited)} {finding.detector} ({finding.severity}): {finding.summary}")
    return "\n".join(lines)


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--part", type=click.Choice(["held-out", "tuning", "all"]), default="held-out", show_default=True
)
@click.option("--draw", type=click.IntRange(1), help="List this many findings at random, and no table.")
@click.option("--seed", default=0, show_default=True)
def main(corpus: Path, part: str, draw: int | None, seed: int) -> None:
    if not (corpus / "labels.jsonl").is_file():
        raise click.UsageError(f"{corpus} holds no labels.jsonl. docs/accuracy.md describes the file.")
    cases = load(corpus, part)
    click.echo(drawn(cases, draw, seed) if draw else f"{len(cases)} runs, part: {part}\n\n{table(cases)}")


if __name__ == "__main__":
    main()
