"""An orchestrator, a specialist, a fact checker and a critic, in five scenarios.

By default the model is a script: its answers and its scores are canned, and show the mechanics only.
`--model ollama/llama3.2` puts a real model in every role.
"""

import csv
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
from scripted_model import scripted_model

from critiqor import CritiqorError, monitor
from critiqor.critic import CriticLoop, LoopResult, Model
from critiqor.files import spreadsheet_cell

ROLES = {
    "orchestrator": "You plan. List in one line what an answer to this task must cover.",
    "specialist": "You are a specialist. Answer the task accurately, and name your sources.",
    "fact_checker": "You check facts. Correct what is wrong in the text, and give back the whole text.",
}


@dataclass
class Team:
    model: Model
    used: list[str] = field(default_factory=list)

    def ask(self, role: str, prompt: str) -> str:
        self._count(role)
        return self.model(f"{ROLES[role]}\n\n{prompt}")

    def reviewed(self, agent: Callable[[str], str], task: str, attempts: int = 3) -> LoopResult:
        result = CriticLoop(agent, self.model, max_attempts=attempts).run(task)
        self._count("critic")
        return result

    def _count(self, role: str) -> None:
        if role not in self.used:
            self.used.append(role)


def plain_scoring(team: Team, task: str) -> LoopResult:
    return team.reviewed(lambda prompt: team.ask("specialist", prompt), task, attempts=1)


def low_score_then_retry(team: Team, task: str) -> LoopResult:
    def hasty_at_first(prompt: str) -> str:
        return team.ask("specialist", f"{prompt} Use at most five words." if prompt == task else prompt)

    return team.reviewed(hasty_at_first, task)


def critic_on_the_fact_checker(team: Team, task: str) -> LoopResult:
    return team.reviewed(lambda prompt: team.ask("fact_checker", prompt), task)


def full_pipeline(team: Team, task: str) -> LoopResult:
    def pipeline(prompt: str) -> str:
        plan = team.ask("orchestrator", prompt)
        return team.ask("fact_checker", team.ask("specialist", f"{prompt}\n\nCover: {plan}"))

    return team.reviewed(pipeline, task)


def deliberately_weak_answer(team: Team, task: str) -> LoopResult:
    team.used.append("weak_agent")
    return team.reviewed(lambda prompt: "It depends.", task, attempts=2)


SCENARIOS = [
    (plain_scoring, "Why does the Earth have seasons?"),
    (low_score_then_retry, "How does a database index speed up a query?"),
    (critic_on_the_fact_checker, "Check this: water boils at 100 °C at any altitude."),
    (full_pipeline, "When should a service use UDP and not TCP?"),
    (deliberately_weak_answer, "What causes ocean tides?"),
]


def play(number: int, model: Model, runs_dir: Path | None) -> dict[str, Any]:
    scenario, task = SCENARIOS[number - 1]
    team, started = Team(model), time.perf_counter()
    with monitor(task, runs_dir=runs_dir) as recorder:
        result = scenario(team, task)
        recorder.finish(result.answer)
    return {
        "scenario": number,
        "name": scenario.__name__.replace("_", " "),
        "model": model.name,
        "seconds": round(time.perf_counter() - started, 3),
        "agents_used": team.used,
        "verdict": result.verdict.label,
        "scores": [attempt.verdict.score for attempt in result.attempts],
        "changed": result.changed,
        "answer": result.answer,
        "run_id": recorder.run_id,
    }


def print_csv(reports: list[dict[str, Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(reports[0])
    for report in reports:
        cells = (" ".join(map(str, cell)) if isinstance(cell, list) else cell for cell in report.values())
        writer.writerow(map(spreadsheet_cell, cells))


@click.command(help=__doc__)
@click.option("--all", "every", is_flag=True, help="Run all five scenarios.  [default: the first two]")
@click.option("--scenario", "numbers", type=click.IntRange(1, len(SCENARIOS)), multiple=True)
@click.option("--model", "name", help="A real model, such as openai/gpt-4o.")
@click.option("--base-url", help="The model's address, if it is not its provider's usual one.")
@click.option("--json/--csv", "as_json", default=True, help="The form of the report.  [default: JSON]")
@click.option("--runs-dir", type=Path, help="Store each scenario as a run, for `critiqor dashboard`.")
def main(
    every: bool,
    numbers: tuple[int, ...],
    name: str | None,
    base_url: str | None,
    as_json: bool,
    runs_dir: Path | None,
) -> None:
    if name is None:
        click.echo("The model is scripted, so every score is canned. --model names a real one.", err=True)
    chosen = range(1, len(SCENARIOS) + 1) if every else numbers or (1, 2)
    try:
        model = Model(name or scripted_model, base_url=base_url)
        reports = [play(number, model, runs_dir) for number in chosen]
    except CritiqorError as error:
        raise click.UsageError(str(error)) from error
    if as_json:
        click.echo(json.dumps(reports, indent=2))
    else:
        print_csv(reports)


if __name__ == "__main__":
    main()
