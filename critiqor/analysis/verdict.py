"""Turns the open findings into what a diagnosis says about them: incidents, points, waste and root cause."""

from collections.abc import Sequence

from critiqor.analysis import score
from critiqor.analysis.board import OpenFinding
from critiqor.analysis.causes import Cluster, chain_of, cluster, origin_of
from critiqor.analysis.cost import Ledger
from critiqor.analysis.waste import Wasted, summed
from critiqor.diagnosis import Impact, Incident, Link, Outcome, ReportedFinding, RootCause
from critiqor.findings import Cause
from critiqor.settings import Silence
from critiqor.wording import counted, dollars, excerpt

MOST_CITED_EVENTS = 60
LONGEST_SENTENCE = 2000
GAP_FIX = (
    "Do not rely on this run. Check that the whole log was given, or run `critiqor doctor`, then record it "
    "again."
)
_NEXT_STEP = {
    "unverified": "Run the project's checks, or try the change, before you rely on it.",
    "unfinished": "Tell the agent to go on, and check what it left half done.",
    "failed": "Treat the task as not done. Remove the cause of the failure, then run it again.",
}


class Verdict:
    def __init__(
        self,
        entries: Sequence[OpenFinding],
        ledger: Ledger,
        silences: Sequence[Silence],
        gaps: Sequence[str],
        outcome: Outcome,
        *,
        saw_work: bool,
    ) -> None:
        reports = {entry.id: report(entry, silences) for entry in entries}
        self._clusters = cluster([entry for entry in entries if not reports[entry.id].silenced])
        members = [member for found in self._clusters for member in found.members]
        self.wasted = ledger.attribute([member.finding.waste for member in members])
        for member, wasted in zip(members, self.wasted, strict=True):
            reports[member.id].impact = _impact(wasted)
        self.incidents = [
            _incident(found, [reports[member.id] for member in found.members], points)
            for found, points in zip(self._clusters, score.points_lost(self._clusters), strict=True)
        ]
        self.findings = [reports[member.id] for member in members]
        self.trust_score = 100 - sum(incident.impact_score for incident in self.incidents)
        self.readiness = score.readiness(self.trust_score, self._clusters, outcome.state, has_gaps=bool(gaps))
        self._gap = " ".join(gaps)
        if gaps:
            self._charge_for_gaps(score.BEST_WITH_GAPS if saw_work else 0)
        self._silenced = [finding for finding in reports.values() if finding.silenced]
        self.findings += self._silenced
        self.outcome = self._charged(outcome)

    def _charged(self, outcome: Outcome) -> Outcome:
        """A ceiling, so that a fault which a finding has paid for is not paid for twice."""
        is_intended = any(not {*finding.evidence}.isdisjoint(outcome.evidence) for finding in self._silenced)
        ceiling = 100 if is_intended else score.BEST_WITH_OUTCOME.get(outcome.state, 100)
        outcome.points = max(0, self.trust_score - ceiling)
        self.trust_score -= outcome.points
        return outcome

    def _charge_for_gaps(self, ceiling: int) -> None:
        points = max(0, self.trust_score - ceiling)
        self.trust_score -= points
        self.findings.append(
            ReportedFinding(
                id="evidence_gap",
                mode="other",
                detector="evidence_gap",
                severity="medium",
                summary=self._gap,
                evidence=[],
                fix=GAP_FIX,
                impact=Impact(points=points, description="Faults may have gone unseen."),
            )
        )

    @property
    def root_cause(self) -> RootCause | None:
        if not self._clusters:
            return None
        lead = self._clusters[0].lead
        event = origin_of(lead.finding)
        return RootCause(
            finding=lead.id,
            event=event.id,
            source_ref=event.source_ref,
            agent=event.agent,
            explanation=" ".join(link.text for link in self.incidents[0].causal_chain[:8]),
        )

    @property
    def primary_diagnosis(self) -> str | None:
        if self.readiness == "insufficient_evidence":
            return self._gap
        return self.incidents[0].summary if self.incidents else None

    @property
    def recommended_action(self) -> str:
        if self.readiness == "insufficient_evidence":
            return GAP_FIX
        return (
            self.incidents[0].fix
            if self.incidents
            else _NEXT_STEP.get(self.outcome.state, "Nothing to change.")
        )

    def executive_summary(self, activity: str, switched_off: Sequence[str]) -> str:
        if self.readiness == "insufficient_evidence":
            return f"There is too little evidence to judge this run. {self._gap}"
        if not self.incidents:
            unheard = [
                *(
                    [f"{counted(len(self._silenced), 'finding')} marked as intended"]
                    if self._silenced
                    else []
                ),
                *([f"{counted(len(switched_off), 'detector')} switched off"] if switched_off else []),
            ]
            opening = "No other fault" if self._silenced or self.outcome.points else "No fault"
            return f"{opening} was found in {activity}{', with ' * bool(unheard)}{' and '.join(unheard)}."
        first = self.incidents[0]
        waste = _impact(Wasted(first.wasted_tokens, first.wasted_dollars, first.lower_bound)).description
        opening = f"{counted(len(self.incidents), 'incident')} in {activity}."
        return " ".join(filter(None, (opening, first.summary, waste, self._gap)))


def report(entry: OpenFinding, silences: Sequence[Silence]) -> ReportedFinding:
    """One finding in its stored form, before points and waste are attributed."""
    finding = entry.finding
    origin = origin_of(finding)
    cited = sorted({event.seq for event in finding.evidence})
    del cited[MOST_CITED_EVENTS // 2 : -MOST_CITED_EVENTS // 2]
    rules = (rule for rule in silences if rule.matches(entry.detector, finding.tool, origin.agent))
    return ReportedFinding(
        id=entry.id,
        mode=finding.mode,
        detector=entry.detector,
        severity=finding.severity,
        summary=_sentence(finding.summary),
        evidence=[f"e{seq}" for seq in cited],
        fix=_sentence(finding.fix),
        causal_chain=_links(chain_of(finding)),
        certainty=finding.certainty,
        tool=finding.tool and excerpt(_sentence(finding.tool), 200),
        agent=origin.agent,
        session=origin.session,
        time=origin.time,
        silenced=next((rule.reason or "Silenced." for rule in rules), None),
    )


def _incident(found: Cluster, reports: Sequence[ReportedFinding], points: int) -> Incident:
    lead = reports[0]
    lead.impact.points = points
    for member in reports:
        member.incident = lead.id
    wasted = summed(Wasted(r.impact.tokens, r.impact.dollars, r.impact.lower_bound) for r in reports)
    return Incident(
        id=lead.id,
        mode=lead.mode,
        severity=found.gravest.severity,
        summary=lead.summary,
        findings=[member.id for member in reports],
        observed_evidence=sorted(
            {e for member in reports for e in member.evidence}, key=lambda e: int(e[1:])
        ),
        causal_chain=_links(found.chain()),
        impact_score=points,
        wasted_tokens=wasted.tokens,
        wasted_dollars=wasted.dollars,
        lower_bound=wasted.lower_bound,
        fix=lead.fix,
    )


def _impact(wasted: Wasted) -> Impact:
    if not wasted.tokens:
        return Impact()
    price = (
        "price unknown" if wasted.dollars is None else dollars(wasted.dollars, at_least=wasted.lower_bound)
    )
    description = f"It wasted {counted(wasted.tokens, 'token')} ({price})."
    return Impact(
        tokens=wasted.tokens, dollars=wasted.dollars, lower_bound=wasted.lower_bound, description=description
    )


def _links(chain: Sequence[Cause]) -> list[Link]:
    return [Link(event=link.event.id, text=_sentence(link.text)) for link in chain[:MOST_CITED_EVENTS]]


def _sentence(text: str) -> str:
    """Bounded, and free of the lone surrogates that JSON cannot hold."""
    return text[:LONGEST_SENTENCE].encode("utf-8", "replace").decode()
