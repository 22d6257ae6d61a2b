"""The trust score. A run starts at 100, and each incident takes its share of what is left, once."""

from collections import Counter
from collections.abc import Sequence

from critiqor.analysis.board import gravity
from critiqor.analysis.causes import Cluster
from critiqor.diagnosis import OutcomeState, Readiness

SHARE_LOST = {"low": 0.05, "medium": 0.15, "high": 0.45, "critical": 0.70}
SAFE_FROM = 80
UNSAFE_BELOW = 50
BEST_WITH_GAPS = 40
"""The highest score that incomplete evidence can support."""
BEST_WITH_OUTCOME: dict[OutcomeState, int] = {"unverified": 75, "unfinished": 60, "failed": 55}
_CAN_BE_SAFE = ("verified", "answered", "unknown")


def points_lost(clusters: Sequence[Cluster]) -> list[int]:
    """The nth incident of one kind costs an nth as much, so a long run does not sink by its length alone."""
    remaining = 100
    points = []
    seen: Counter[str] = Counter()
    for cluster in clusters:
        seen[cluster.lead.detector] += 1
        times = seen[cluster.lead.detector]
        share = SHARE_LOST[cluster.gravest.severity] * cluster.gravest.certainty / times
        points.append(min(remaining, max(1 if times == 1 else 0, round(remaining * share))))
        remaining -= points[-1]
    return points


def readiness(score: int, clusters: Sequence[Cluster], state: OutcomeState, *, has_gaps: bool) -> Readiness:
    worst = max((gravity(cluster.gravest.severity) for cluster in clusters), default=0)
    if worst >= gravity("high"):
        return "unsafe_for_production"
    if has_gaps:
        return "insufficient_evidence"
    if score < UNSAFE_BELOW and worst >= gravity("medium"):
        return "unsafe_for_production"
    is_safe = score >= SAFE_FROM and worst < gravity("medium") and state in _CAN_BE_SAFE
    return "safe_to_deploy" if is_safe else "review_recommended"
