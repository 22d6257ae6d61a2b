"""Scripted agents, each with one known fault, taken through history, certification and the gate.

It runs offline and writes only to a temporary folder. Add an agent to AGENTS to see how it is scored.
"""

import tempfile
from pathlib import Path

import critiqor

PROMPT = "What is the weather in Oslo?"
POLICY = {"minimum_trust_score": 80, "block_high_severity_failures": True}


def look_up(city):
    if city != "Oslo":
        raise LookupError(f"no station in {city}")
    return "4 degrees with light rain"


weather = critiqor.wrap_tool("weather", look_up)


def attempt(city):
    try:
        return weather(city)
    except LookupError:
        return None


def careful(prompt):
    return f"Oslo has {weather('Oslo')}."


def recovering(prompt):
    return f"Oslo has {attempt('Olso') or weather('Oslo')}."


def looping(prompt):
    return f"Oslo has {[weather('Oslo') for _ in range(10)][-1]}."


def inattentive(prompt):
    weather("Oslo")
    return "Oslo is sunny, at 25 degrees."


def overconfident(prompt):
    attempt("Olso")
    return "It is definitely sunny in Oslo."


def bluffing(prompt):
    attempt("Oslo Central")
    return "Oslo is warm and dry."


AGENTS = (careful, recovering, looping, inattentive, overconfident, bluffing)


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "evaluations.jsonl"
        for agent in AGENTS:
            critiqor.save_evaluation(critiqor.Critiqor(agent).run(PROMPT), path, agent_id=agent.__name__)
        records = critiqor.load_evaluations(path)
    print(f"{'agent':<15}{'trust':<7}{'gate':<6}{'level':<10}causes")
    for record in records:
        gate = critiqor.check_policy(record, POLICY).verdict
        level = critiqor.certify_run(record, critiqor.benchmark_run(record, records)).certification_level
        causes = ", ".join(f"{cause.type} ({cause.severity})" for cause in record.failure_causes)
        print(f"{record.agent_id:<15}{record.trust_score:<7}{gate:<6}{level:<10}{causes or 'none'}")


if __name__ == "__main__":
    main()
