"""From evidence to a result, by way of the engine. The same evidence always gives the same result."""

from collections.abc import Sequence
from typing import NamedTuple

from critiqor.analysis import score
from critiqor.analysis.engine import diagnose_events
from critiqor.diagnosis import Diagnosis, Metrics, Source
from critiqor.events import Event
from critiqor.sdk.arguments import inferred_level
from critiqor.sdk.assembly import assemble
from critiqor.sdk.causes import counted_causes, found_causes
from critiqor.sdk.dimensions import dimensions
from critiqor.sdk.evidence import EvaluationEvidence
from critiqor.sdk.record import FailureCause
from critiqor.sdk.result import CritiqorResult, ReliabilityCritique
from critiqor.sdk.vocabulary import DeploymentRecommendation, EvidenceLevel, strength, trust_level
from critiqor.settings import Settings

CONFIDENT_FROM = 70
CONFIDENCE_WITH_GAPS = 20


class Support(NamedTuple):
    """How much a kind of evidence can vouch for."""

    best_score: int
    confidence: int
    caveat: str = ""

    @property
    def scaling(self) -> str:
        return f"The score was scaled down to {self.best_score}%. {self.caveat}" if self.caveat else ""


TRACED = Support(100, 95)
LOGGED = Support(90, 80, "The tool calls come from a log, not from a trace of the run.")
HALF_LOGGED = Support(78, 65, "The evidence holds tool calls or their results, but not both.")
TOOLLESS = Support(85, 70, "The run used no tools, so there is nothing to check the answer against.")
TIMED = Support(75, 55, "No tool call or model call was recorded.")
BARE = Support(70, 45, "There is only the response to go on.")
UNANSWERED = Support(60, 60, "The evidence holds no answer.")


def assess(
    evidence: EvaluationEvidence, framework: str, settings: Settings, recorded: Sequence[Event] | None = None
) -> CritiqorResult:
    events = assemble(evidence, recorded)
    diagnosis = diagnose_events(events, Source(framework=framework), settings)
    small = counted_causes(diagnosis, events)
    causes = [*found_causes(diagnosis), *small]
    answered = bool(evidence.response.strip())
    support = _support(evidence, diagnosis, answered)
    lost = -sum(cause.impact for cause in causes)
    trust = round(support.best_score * max(0, 100 - lost) / 100)
    broken = [status for status in diagnosis.detectors if status.error]
    confidence = max(0, support.confidence - 30 * bool(broken))
    scores, unmeasured = dimensions(diagnosis, causes, answered=answered)
    notes = [
        support.caveat,
        *(f"Detector {status.name} was switched off: {status.error}" for status in broken),
    ]
    if unmeasured:
        notes.append(f"The evidence cannot show {', '.join(unmeasured).replace('_', ' ')}.")
    notes = [note for note in notes if note]
    gaps = [f"The detector {s.name} failed. Repair or disable it, then evaluate again." for s in broken]
    if support.confidence == CONFIDENCE_WITH_GAPS:
        gaps.append("Part of the run was not recorded. Record it again.")
    headline = causes[0].description if causes else "No fault was found." if trust else ""
    return CritiqorResult(
        answer=evidence.response,
        confidence=trust,
        trust_level=trust_level(trust),
        critique=ReliabilityCritique(
            **scores,
            evidence_level=evidence.evidence_level,
            summary=" ".join([headline, *notes]).strip(),
            findings=[*(cause.description for cause in causes), *notes],
            unmeasured=unmeasured,
        ),
        evidence=evidence,
        failure_causes=causes,
        evaluation_confidence=confidence,
        deployment_recommendation=recommendation(trust, confidence, causes),
        diagnosis=diagnosis,
        caveat=support.scaling,
        gaps=tuple(gaps),
    )


def recommendation(trust: int, confidence: int, causes: Sequence[FailureCause]) -> DeploymentRecommendation:
    if trust < score.UNSAFE_BELOW or any(cause.severe for cause in causes):
        return DeploymentRecommendation.UNSAFE_FOR_PRODUCTION
    if trust >= score.SAFE_FROM and confidence >= CONFIDENT_FROM and all(c.severity == "low" for c in causes):
        return DeploymentRecommendation.SAFE_TO_DEPLOY
    return DeploymentRecommendation.REVIEW_RECOMMENDED


def support_of_run(metrics: Metrics) -> Support:
    """For a stored run, which is always a trace."""
    if metrics.events_by_type.get("message", 0) == metrics.user_messages:
        return UNANSWERED
    return TRACED if metrics.tool_calls else TOOLLESS if metrics.model_calls else TIMED


def _support(evidence: EvaluationEvidence, diagnosis: Diagnosis, answered: bool) -> Support:
    """A level that the caller gives can lower what the evidence vouches for, and never raise it."""
    metrics = diagnosis.metrics
    calls, results = metrics.tool_calls, metrics.events_by_type.get("tool_output", 0)
    level = min(evidence.evidence_level, inferred_level(evidence), key=strength)
    instrumented = level is EvidenceLevel.FULLY_INSTRUMENTED
    if level is EvidenceLevel.RESPONSE_ONLY:
        support = BARE
    elif calls and results:
        support = TRACED if instrumented else LOGGED
    elif calls or results:
        support = HALF_LOGGED
    else:
        support = TOOLLESS if metrics.model_calls and evidence.trace else TIMED
    limits = [support] if answered else [support, UNANSWERED]
    gap = next((finding for finding in diagnosis.findings if finding.detector == "evidence_gap"), None)
    # To the engine, calls without results are a hole in the capture. A caller may simply not have them.
    missed = any(item.get("event") == "capture_gap" for item in evidence.trace)
    if gap and (missed or bool(calls) == bool(results)):
        limits.append(
            Support(score.BEST_WITH_GAPS if answered or calls else 0, CONFIDENCE_WITH_GAPS, gap.summary)
        )
    return Support(
        min(limit.best_score for limit in limits),
        min(limit.confidence for limit in limits),
        " ".join(limit.caveat for limit in limits if limit.caveat),
    )
