"""Taking runs in: validate, normalize, drop duplicates, emit events."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean
from types import EllipsisType
from typing import Any

from critiqor.index.errors import Refused
from critiqor.index.payload import DEFAULT_TENANT, BenchmarkSpec, RunPayload, read_payload
from critiqor.index.store import Change, ReliabilityIndexStore, stored_run, stored_specs
from critiqor.index.tenants import checked_name
from critiqor.index.views import Receipt
from critiqor.index.visibility import MEANINGS, Visibility
from critiqor.wording import did_you_mean

Run = dict[str, Any]
"""A processed run: the payload of its `RunIngested` event."""

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class IngestionAPI:
    def __init__(self, store: ReliabilityIndexStore) -> None:
        self._store = store

    def ingest_run(self, payload: Mapping[str, Any], *, tenant_id: str | None = None) -> Receipt:
        """Raises `CritiqorError` for a run that is refused. `tenant_id` overrides that of the payload."""
        (receipt,) = self.ingest_batch([payload], tenant_id=tenant_id)
        if receipt.error:
            raise Refused(receipt.error)
        return receipt

    def ingest_batch(self, payloads: Iterable[object], *, tenant_id: str | None = None) -> list[Receipt]:
        """One transaction, and a receipt for each payload. A refused run does not hold up the others."""
        if tenant_id is not None:
            tenant_id = checked_name(tenant_id, "The tenant's name")
        receipts: dict[int, Receipt] = {}
        valid = {}
        for place, sent in enumerate(payloads):
            try:
                valid[place] = read_payload(sent)
            except Refused as error:
                receipts[place] = Receipt(status="refused", error=str(error))
        with self._store.changing() as change:
            specs = _Specs(change)
            runs = {}
            for place, (payload, raw) in valid.items():
                try:
                    runs[place] = specs.process(
                        tenant_id or payload.tenant_id or DEFAULT_TENANT, payload, raw
                    )
                except Refused as error:
                    receipts[place] = Receipt(status="refused", error=str(error))
            receipts.update(zip(runs, _add_new(change, list(runs.values())), strict=True))
        return [receipts[place] for place in sorted(receipts)]

    def set_visibility(
        self, run_id: str, visibility: Visibility, *, tenant_id: str | EllipsisType = ...
    ) -> None:
        """The one thing about a run that can change. It takes effect in every view at once."""
        if visibility not in MEANINGS:
            raise Refused(f"Unknown visibility. {did_you_mean(str(visibility), MEANINGS)}")
        tenant_id = self._store.tenants.asking(tenant_id)
        with self._store.changing() as change:
            run = stored_run(change.connection, run_id, tenant_id)
            if run["visibility"] != visibility:
                details = {"categories": [run["category"]], "run_id": run_id, "visibility": visibility}
                change.emit("LeaderboardUpdated", tenant_id, {"reason": "visibility", **details})


class _Specs:
    """The benchmark versions that a batch can use: those stored, and those that it has brought so far."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._versions: dict[tuple[str, str], dict[str, BenchmarkSpec]] = {}

    def process(self, tenant_id: str, payload: RunPayload, raw: dict[str, Any]) -> Run:
        if (key := (tenant_id, payload.benchmark_id)) not in self._versions:
            self._versions[key] = stored_specs(self._change.connection, *key)
        spec = _spec_for(payload, self._versions[key])
        run = _processed(tenant_id, payload, spec, raw)
        self._versions[key][spec.version] = spec
        return run


def _spec_for(payload: RunPayload, versions: Mapping[str, BenchmarkSpec]) -> BenchmarkSpec:
    name = payload.benchmark_id
    if spec := payload.benchmark_spec:
        if versions.get(spec.version, spec) != spec:
            raise Refused(
                f"Benchmark {name} {spec.version} already has another spec. Give this a new version."
            )
        return spec
    matching = [spec for version, spec in versions.items() if payload.benchmark_version in (None, version)]
    if not matching:
        name = f"{name} {payload.benchmark_version or ''}".rstrip()
        raise Refused(f"Benchmark {name} is unknown. Send a benchmark_spec, with a version, in the run.")
    if len(matching) > 1:  # taking the latest would make a resent run a different run
        raise Refused(f"Benchmark {name} has {len(matching)} versions. Name one in benchmark_version.")
    return matching[0]


def _processed(tenant_id: str, payload: RunPayload, spec: BenchmarkSpec, raw: dict[str, Any]) -> Run:
    weighted = spec.weighted(payload.scores)
    if payload.trust_score is None and weighted is None:
        raise Refused("The run has no trust_score, and no score that its benchmark weighs. Give one.")
    run = payload.model_dump(exclude={"schema_version", "benchmark_version", "agent_name", "visibility"})
    run.update(tenant_id=tenant_id, category=payload.category or spec.category, benchmark_spec=spec.to_dict())
    run_hash = hashlib.sha256(_canonical(run).encode()).hexdigest()
    return {
        **run,
        "run_id": f"run_{run_hash[:32]}",
        "run_hash": run_hash,
        "agent_name": payload.agent_name,
        "visibility": payload.visibility,
        "trust_score": weighted if payload.trust_score is None else payload.trust_score,
        "weighted_score": weighted,
        "difficulty": spec.difficulty,
        "raw": raw,
    }


def _add_new(change: Change, runs: list[Run]) -> list[Receipt]:
    stored = change.visibility_of(run["run_id"] for run in runs)
    receipts = []
    new: defaultdict[str, list[Run]] = defaultdict(list)
    for run in runs:
        duplicate = run["run_id"] in stored
        if not duplicate:
            stored[run["run_id"]] = run["visibility"]
            new[run["tenant_id"]].append(run)
        receipts.append(
            Receipt(
                status="duplicate" if duplicate else "accepted",
                run_id=run["run_id"],
                run_hash=run["run_hash"],
                visibility=stored[run["run_id"]],
            )
        )
    for tenant_id, added in new.items():
        _announce(change, tenant_id, added)
    return receipts


def _announce(change: Change, tenant_id: str, runs: list[Run]) -> None:
    scores: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for run in runs:
        subject = {"run_id": run["run_id"], "agent_id": run["agent_id"]}
        change.emit("RunIngested", tenant_id, run)
        for cause in run["failure_causes"]:
            change.emit(
                "FailureDetected",
                tenant_id,
                {**subject, "type": cause["type"], "severity": cause["severity"]},
            )
        if run["causal_graph"]:
            change.emit("CausalGraphGenerated", tenant_id, subject)
        scores[run["benchmark_id"], run["benchmark_spec"]["version"]].append(run["trust_score"])
    for (benchmark_id, version), added in scores.items():
        figures = {"runs_added": len(added), "mean_trust_score": round(fmean(added), 2)}
        change.emit(
            "BenchmarkComputed", tenant_id, {"benchmark_id": benchmark_id, "version": version, **figures}
        )
    categories = sorted({run["category"] for run in runs})
    change.emit("LeaderboardUpdated", tenant_id, {"reason": "runs", "categories": categories})
