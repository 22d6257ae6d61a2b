"""Evaluations for the tests of history: real ones, and records with chosen scores."""

from critiqor import Critiqor, EvaluationRecord


def evaluated(times=1, tool="weather"):
    """One call is healthy, and nine are a loop."""
    calls = [{"tool": tool, "args": {"city": "Oslo"}}] * times
    outputs = [{"tool": tool, "output": "light rain"}] * times
    return Critiqor().evaluate("Weather in Oslo?", "Light rain.", calls, outputs, metrics={"latency": 1})


def scored(*scores, **fields):
    return [
        EvaluationRecord(trust_score=s, scores={"reasoning": s}, failure_causes=[], **fields) for s in scores
    ]
