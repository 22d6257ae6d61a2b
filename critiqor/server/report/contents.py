"""The data inside an HTML report: what the page would otherwise ask the server for."""

from critiqor.diagnosis import Diagnosis, Part
from critiqor.runs.folder import RunFolder
from critiqor.server.evidence.listing import Listing
from critiqor.server.evidence.rows import RowDetail
from critiqor.server.evidence.timeline import Timeline
from critiqor.server.record import RunRecord, record_of

REPORT_FORMAT_VERSION = 2
MOST_EVIDENCE_BYTES = 12 * 2**20
"""Keeps the file small enough to attach. Cited rows are kept beyond it."""


class Report(Part):
    schema_version: int = REPORT_FORMAT_VERSION
    record: RunRecord
    diagnosis: Diagnosis
    timeline: Timeline
    rows: list[RowDetail]
    omitted_rows: int
    content: bool = True
    """False once prompts and outputs have been left out."""


def report_of(folder: RunFolder, diagnosis: Diagnosis) -> Report:
    listing = Listing(folder)
    total = listing.read_all(diagnosis)
    rows: dict[str, RowDetail] = {}
    room = MOST_EVIDENCE_BYTES
    for event_id in _cited_events(diagnosis):
        if detail := listing.detail(event_id, diagnosis):
            rows[detail.row.id] = detail
    for detail in listing.details():
        room -= len(detail.model_dump_json())
        if room < 0:
            break
        rows[detail.row.id] = detail
    record = record_of(folder)
    return Report(
        record=RunRecord(
            run_id=folder.id,
            status="finalized" if diagnosis.final else "open",
            evaluations=record.evaluations,
            stale_evaluators=record.stale_evaluators,
        ),
        diagnosis=diagnosis,
        timeline=listing.timeline(),
        rows=sorted(rows.values(), key=lambda detail: int(detail.row.id[1:])),
        omitted_rows=max(0, total - len(rows)),
    )


def _cited_events(diagnosis: Diagnosis) -> set[str]:
    evidence = {event for finding in diagnosis.findings for event in finding.evidence}
    evidence.update(act.event for act in diagnosis.guard)
    if outcome := diagnosis.outcome:
        receipt = outcome.receipt
        evidence.update(outcome.evidence, *(claim.evidence for claim in receipt.claims))
        evidence.update([file.event for file in receipt.files], [check.event for check in receipt.checks])
    return evidence | {link.event for finding in diagnosis.findings for link in finding.causal_chain}
