"""The seven dimensions: what the evidence can show of each, less a share for each cause that bears on it."""

from collections.abc import Sequence

from critiqor.analysis.score import SHARE_LOST
from critiqor.diagnosis import Diagnosis
from critiqor.sdk.record import FailureCause
from critiqor.sdk.vocabulary import DIMENSIONS

PLACEHOLDER = 50
"""Stands for a dimension that the evidence cannot show."""

_BEARS_ON = {
    "redundant_tool_calls": ("execution_efficiency", "reasoning"),
    "ignored_tool_output": ("consistency", "hallucination", "task_completion", "confidence_calibration"),
    "runtime_failures": ("tool_reliability", "task_completion", "execution_efficiency"),
    "unsupported_claims": ("hallucination", "confidence_calibration", "task_completion"),
    "confidence_mismatch": ("confidence_calibration",),
}


def dimensions(
    diagnosis: Diagnosis, causes: Sequence[FailureCause], *, answered: bool = True
) -> tuple[dict[str, int], tuple[str, ...]]:
    """The scores, and the names of those that are placeholders."""
    metrics = diagnosis.metrics
    results = metrics.events_by_type.get("tool_output", 0)
    steps = bool(metrics.tool_calls or results)
    shown = {
        "hallucination": bool(results),
        "reasoning": steps,
        "tool_reliability": bool(results),
        "consistency": bool(results),
        "task_completion": bool(results) or not answered,
        "confidence_calibration": answered,
        "execution_efficiency": steps or bool(metrics.model_calls),
    }
    scores = {name: 100.0 if shown[name] else float(PLACEHOLDER) for name in DIMENSIONS}
    for cause in causes:
        share = max(SHARE_LOST[cause.severity], -cause.impact / 100)
        for name in _BEARS_ON[cause.type]:
            scores[name] *= 1 - share
    if results:
        scores["tool_reliability"] = min(
            scores["tool_reliability"], 100 - 100 * metrics.failed_tool_calls / results
        )
    if not answered:
        scores["task_completion"] = 0
    unmeasured = tuple(name for name in DIMENSIONS if not shown[name])
    return {name: round(score) for name, score in scores.items()}, unmeasured
