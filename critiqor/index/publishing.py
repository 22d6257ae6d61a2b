"""Turning a local run into a payload, and sending it. Nothing else sends a run anywhere."""

import hashlib
from collections.abc import Mapping
from typing import Any

from critiqor.diagnosis import Diagnosis
from critiqor.index.client import IndexClient
from critiqor.index.payload import (
    LATEST_TIME,
    LONGEST_NAME,
    MOST_FAILURE_CAUSES,
    PAYLOAD_FORMAT_VERSION,
    read_payload,
)
from critiqor.index.views import Receipt
from critiqor.index.visibility import Visibility
from critiqor.runs.folder import RunFolder

TASK_COMPLEXITY = {"easy": 25, "medium": 50, "hard": 75}
CONFIDENCE = {"fully_instrumented": 95, "trace_available": 80, "response_only": 45}
"""What the SDK gives the same evidence, so that published and evaluated runs rank alike."""


def payload_of(
    folder: RunFolder, category: str, *, agent: str | None = None, visibility: Visibility | None = None
) -> dict[str, Any]:
    """Numbers, fixed words and the agent's name. Summaries, fixes and graphs quote the run, so they stay."""
    info, diagnosis = folder.info(), folder.diagnosis()
    tier = diagnosis.benchmark.difficulty_tier
    level, has_gaps = _evidence_level(diagnosis), diagnosis.readiness == "insufficient_evidence"
    started = diagnosis.metrics.started_at
    # Every runs folder has a run_001.
    mark = hashlib.sha256(repr(info.created_at).encode()).hexdigest()[:12]
    payload = {
        "schema_version": PAYLOAD_FORMAT_VERSION,
        "agent_id": agent or _name(diagnosis.agent or "") or _name(diagnosis.source.framework),
        "category": category,
        "benchmark_id": f"observed-{tier}",
        "benchmark_spec": {
            "version": "v1.0",
            "difficulty_factors": {"task_complexity": TASK_COMPLEXITY[tier]},
        },
        "local_run_id": f"{folder.id}-{mark}",
        "timestamp": started if started and 0 < started < LATEST_TIME else info.created_at,
        "trust_score": diagnosis.trust_score,
        "evidence_level": level,
        "evaluation_confidence": CONFIDENCE["response_only" if has_gaps else level],
        "failure_causes": _failure_causes(diagnosis),
        "visibility": visibility or info.visibility,
    }
    read_payload(payload)
    return payload


def publish(client: IndexClient, payload: Mapping[str, Any]) -> Receipt:
    """A run that is there already, even with an older diagnosis, only takes on the payload's visibility."""
    visibility = payload["visibility"]
    copies = client.runs(payload["local_run_id"])["runs"]
    if not copies:
        return Receipt.model_validate(client.ingest(payload))
    for copy in copies:
        if copy["visibility"] != visibility:
            client.set_visibility(copy["run_id"], visibility)
    return Receipt(status="duplicate", run_id=copies[0]["run_id"], visibility=visibility)


def _failure_causes(diagnosis: Diagnosis) -> list[dict[str, Any]]:
    detectors = {finding.id: finding.detector for finding in diagnosis.findings}
    return [
        {
            "type": _name(detectors[incident.id]) if incident.mode == "other" else incident.mode,
            "severity": incident.severity,
            "impact": -incident.impact_score,
        }
        for incident in diagnosis.failures[:MOST_FAILURE_CAUSES]
    ]


def _evidence_level(diagnosis: Diagnosis) -> str:
    metrics = diagnosis.metrics
    if metrics.model_calls:
        return "fully_instrumented"
    return "trace_available" if metrics.tool_calls else "response_only"


def _name(text: str) -> str:
    return "".join(filter(str.isprintable, text)).strip()[:LONGEST_NAME]
