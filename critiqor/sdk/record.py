"""An evaluation as history keeps it: scores and causes, without the prompt or the answer."""

import hashlib
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from critiqor.diagnosis import OutcomeState
from critiqor.grades import Severity
from critiqor.masking import mask, masked_values
from critiqor.sdk.values import JsonReady, plain
from critiqor.sdk.vocabulary import DeploymentRecommendation, EvidenceLevel, TrustLevel, trust_level

RECORD_FORMAT_VERSION = 1


@dataclass(frozen=True)
class RootCause:
    description: str = ""
    impact: str = ""
    trust_penalty: int = 0
    """Negative points."""
    recommended_fix: str = ""


@dataclass(frozen=True)
class FailureCause(JsonReady):
    type: str
    severity: Severity
    impact: int = 0
    """Negative points. Findings of one incident are charged once, so a later one shows 0."""
    description: str = ""
    recommendation: str = ""
    root_cause: RootCause = field(default_factory=RootCause)
    finding: str | None = field(default=None, kw_only=True)
    """The id of the finding in the diagnosis."""

    @property
    def severe(self) -> bool:
        return self.severity in ("high", "critical")


@dataclass(frozen=True, kw_only=True)
class EvaluationRecord:
    run_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    agent_id: str = "default"
    timestamp: str = field(default_factory=lambda: datetime.now(UTC).isoformat())
    trust_score: int
    scores: Mapping[str, int] = field(default_factory=dict)
    """The dimensions, by name."""
    failure_causes: list[FailureCause] | None = None
    """None if they are not known, as in a record written by hand without them."""
    evidence_level: EvidenceLevel = EvidenceLevel.RESPONSE_ONLY
    evaluation_confidence: int | None = None
    deployment_recommendation: DeploymentRecommendation | None = None
    benchmark_percentile: int | None = None
    unmeasured: tuple[str, ...] = ()
    """The dimensions that the evidence could not show."""
    causal_graph: Mapping[str, Any] | None = None
    """`nodes` and `edges`, as in a diagnosis."""
    case: str | None = None
    """The name of the test case: the one given, or that of the imported file."""
    request_id: str | None = None
    """Equal for runs that began with the same request."""
    outcome: OutcomeState | None = None
    cost: float | None = None
    """Dollars. None unless every model call has a price."""
    caveat: str = ""
    """Why the trust score was scaled down, if it was."""
    gaps: tuple[str, ...] = ()
    """What kept the evaluation from being whole. With any, no gate passes it."""
    unreadable_lines: int = 0
    """Of the run's log. A gate passes none, unless its policy allows them."""

    @property
    def confidence(self) -> int:
        return self.trust_score

    @property
    def trust_level(self) -> TrustLevel:
        return trust_level(self.trust_score)

    def to_dict(self) -> dict[str, Any]:
        return {"schema_version": RECORD_FORMAT_VERSION, **plain(self), "trust_level": self.trust_level}


def request_id(request: str) -> str | None:
    """Without the request's secrets and their masks, which differ from user to user."""
    text = mask(request)[0]
    for marker in masked_values(text):
        text = text.replace(marker, "")
    words = " ".join(text.split()).encode("utf-8", "replace")
    return hashlib.sha256(words).hexdigest()[:16] if words else None
