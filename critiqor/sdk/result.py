"""What an evaluation gives."""

import uuid
from dataclasses import dataclass, field
from typing import Any

from critiqor.diagnosis import Diagnosis
from critiqor.sdk.evidence import EvaluationEvidence
from critiqor.sdk.record import RECORD_FORMAT_VERSION, EvaluationRecord, FailureCause, request_id
from critiqor.sdk.values import plain
from critiqor.sdk.vocabulary import DIMENSIONS, DeploymentRecommendation, EvidenceLevel, TrustLevel


@dataclass(frozen=True)
class ReliabilityCritique:
    """Each dimension runs from 0 to 100, and higher is better."""

    hallucination: int
    reasoning: int
    tool_reliability: int
    consistency: int
    task_completion: int
    confidence_calibration: int
    execution_efficiency: int
    evidence_level: EvidenceLevel = EvidenceLevel.RESPONSE_ONLY
    summary: str = ""
    findings: list[str] = field(default_factory=list)
    unmeasured: tuple[str, ...] = field(default=(), kw_only=True)
    """The dimensions that the evidence could not show. Their numbers are placeholders."""

    @property
    def tool_use(self) -> int:
        return self.tool_reliability

    @property
    def scores(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in DIMENSIONS}

    def to_dict(self) -> dict[str, Any]:
        return {**plain(self), "tool_use": self.tool_use}


@dataclass(frozen=True)
class CritiqorResult:
    answer: str
    confidence: int
    """The trust score."""
    trust_level: TrustLevel
    critique: ReliabilityCritique
    evidence: EvaluationEvidence = field(default_factory=EvaluationEvidence)
    failure_causes: list[FailureCause] = field(default_factory=list)
    evaluation_confidence: int = 0
    """How far this verdict can be trusted."""
    deployment_recommendation: DeploymentRecommendation = DeploymentRecommendation.REVIEW_RECOMMENDED
    benchmark_percentile: int | None = None
    diagnosis: Diagnosis | None = field(default=None, repr=False, kw_only=True)
    """The engine's diagnosis, of which the other fields are a view."""
    caveat: str = field(default="", kw_only=True)
    """Why the trust score was scaled down, if it was."""
    gaps: tuple[str, ...] = field(default=(), kw_only=True)
    """What kept the evaluation from being whole."""

    @property
    def trust_score(self) -> int:
        return self.confidence

    @property
    def evidence_level(self) -> EvidenceLevel:
        return self.evidence.evidence_level

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema_version": RECORD_FORMAT_VERSION,
            **plain(self),
            "critique": self.critique.to_dict(),
            "trust_score": self.confidence,
            "evidence_level": str(self.evidence_level),
            **self._for_comparing(),
        }

    def to_record(self, agent_id: str = "default", run_id: str | None = None) -> EvaluationRecord:
        graph = self.diagnosis.causal_graph if self.diagnosis else None
        return EvaluationRecord(
            run_id=run_id or str(uuid.uuid4()),
            agent_id=agent_id,
            trust_score=self.confidence,
            scores=self.critique.scores,
            failure_causes=list(self.failure_causes),
            evidence_level=self.evidence_level,
            evaluation_confidence=self.evaluation_confidence,
            deployment_recommendation=self.deployment_recommendation,
            benchmark_percentile=self.benchmark_percentile,
            unmeasured=self.critique.unmeasured,
            causal_graph=graph.model_dump() if graph and graph.nodes else None,
            caveat=self.caveat,
            gaps=self.gaps,
            **self._for_comparing(),
        )

    def _for_comparing(self) -> dict[str, Any]:
        outcome = self.diagnosis.outcome if self.diagnosis else None
        return {
            "request_id": request_id(self.evidence.prompt),
            "outcome": outcome.state if outcome else None,
            "cost": self.diagnosis.cost_analysis.total_cost if self.diagnosis else None,
        }
