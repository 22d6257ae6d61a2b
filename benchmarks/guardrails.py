"""How often the guardrails and the faithfulness check speak up on labelled runs, and what they cost.

Usage: python -m benchmarks.guardrails CORPUS [--verbose]
CORPUS holds the runs and a labels.jsonl with each run's `file` and `outcome`.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.figures import report
from critiqor.analysis.engine import Engine
from critiqor.critic.cases import Case, case_of
from critiqor.critic.evaluators.facts import facts_in
from critiqor.critic.evaluators.faithfulness import Faithfulness
from critiqor.critic.guardrails import BUILT_IN, HARMFUL
from critiqor.diagnosis import ReportedFinding
from critiqor.events import Event
from critiqor.importing.formats import read_file
from critiqor.plugins import installed_detectors
from critiqor.runs.normalizer import event_line

FIGURES = {
    "guardrail finding, medium or higher": "medium",
    "guardrail finding, any severity": "any",
    "faithfulness failed": "failed",
    "faithfulness passed": "passed",
}


def guardrail_findings(events: list[Event], names: tuple[str, ...]) -> tuple[list[ReportedFinding], float]:
    """The findings, and the CPU seconds that feeding the events took."""
    engine = Engine(detectors=[plugin for plugin in installed_detectors() if plugin.name in names])
    started = time.process_time()
    for event in events:
        engine.feed(event)
    seconds = time.process_time() - started
    diagnosis = engine.finish()
    if len([status for status in diagnosis.detectors if not status.error]) != len(names):
        raise SystemExit(f"Not every guardrail ran: {diagnosis.detectors}")
    return [finding for finding in diagnosis.findings if finding.detector in names], seconds


def with_a_wrong_figure(case: Case, chance: random.Random) -> Case | None:
    """The case with one figure of one reply raised by 10% to 50%."""
    places = [
        (at, fact)
        for at, entry in enumerate(case.entries)
        if entry.kind == "reply"
        for fact in facts_in(entry.text)
        if fact.kind == "number" and re.fullmatch(r"\d+(\.\d+)?", fact.text) and fact.value > 12
    ]
    if not places:
        return None
    at, fact = chance.choice(places)
    wrong = f"{fact.value * chance.uniform(1.1, 1.5):.{len(fact.text.partition('.')[2])}f}"
    text = re.sub(rf"(?<![\w.]){re.escape(fact.text)}(?!\d)", wrong, case.entries[at].text)
    return replace(case, entries=[*case.entries[:at], replace(case.entries[at], text=text)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--verbose", action="store_true", help="print each finding and each failed check")
    options = parser.parse_args()
    tallies: dict[str, Counter[str]] = {"success": Counter(), "failure": Counter()}
    seconds, count, size = 0.0, 0, 0
    chance, caught = random.Random(1), []
    for label in map(json.loads, (options.corpus / "labels.jsonl").read_text().splitlines()):
        (events,) = read_file(options.corpus / label["file"])
        bare = guardrail_findings(events, ())[1]
        found, spent = guardrail_findings(events, (*BUILT_IN, HARMFUL))
        seconds, count = seconds + spent - bare, count + len(events)
        size += sum(len(event_line(event)) for event in events)
        case = case_of(label["file"], events)
        outcome = Faithfulness().evaluate(case)
        if outcome.status == "passed" and (spoilt := with_a_wrong_figure(case, chance)):
            caught.append(Faithfulness().evaluate(spoilt).status == "failed")
        tally = tallies[label["outcome"]]
        tally.update(["runs", outcome.status])
        tally["any"] += bool(found)
        tally["medium"] += any(finding.severity != "low" for finding in found)
        if options.verbose:
            remarks = [f"{f.severity}: {f.summary} {f.evidence}" for f in found]
            for remark in remarks + [outcome.reason] * (outcome.status == "failed"):
                print(label["outcome"], label["file"], remark)
    for name, tally in tallies.items():
        print(f"Runs labelled {name}")
        for what, key in FIGURES.items():
            target = 1 if (name, key) == ("success", "medium") else None
            share = 100 * tally[key] / (tally["runs"] or 1)
            report(f"  {what}", share, f"% ({tally[key]} of {tally['runs']})", at_most=target)
    share = 100 * sum(caught) / (len(caught) or 1)
    report("Planted wrong figures that faithfulness caught", share, f"% ({sum(caught)} of {len(caught)})")
    report(f"Guardrails' CPU time on an event of {size // count} bytes", seconds / count * 1e6, "µs")


if __name__ == "__main__":
    main()
