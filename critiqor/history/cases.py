"""Two versions of an agent, paired by the case that each run worked on."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from statistics import fmean
from unicodedata import normalize

from critiqor.analysis.score import UNSAFE_BELOW
from critiqor.events import Message
from critiqor.history.sources import Subject
from critiqor.runs.evidence import read_events
from critiqor.sdk.record import EvaluationRecord, request_id

BAD_OUTCOMES = ("failed", "unfinished")

_STORED_RUN = re.compile(r"run_\d+")
# The one that pairs the most cases is used. A stored run's number is only its place in a folder.
_KEYS: list[Callable[[EvaluationRecord], str | None]] = [
    lambda record: record.request_id,
    lambda record: record.case and normalize("NFKC", record.case),  # macOS spells accents its own way
    lambda record: None if _STORED_RUN.fullmatch(record.run_id) else record.run_id,
]


@dataclass
class Attempts:
    """One version's runs of one case, oldest first."""

    records: list[EvaluationRecord] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.records[-1].case or self.records[-1].run_id

    @property
    def fault(self) -> str | None:
        """Why the case is broken. Older runs that went well do not excuse the latest."""
        faults = [fault for record in self.records if (fault := _fault(record))]
        return faults[-1] if _fault(self.records[-1]) or 2 * len(faults) > len(self.records) else None

    @property
    def trust(self) -> float:
        return fmean(record.trust_score for record in self.records)

    @property
    def cost(self) -> float | None:
        costs = [record.cost for record in self.records if record.cost is not None]
        is_known = len(costs) == len(self.records) and all(0 <= cost < inf for cost in costs)
        return fmean(costs) if is_known else None


@dataclass(frozen=True)
class Pairing:
    pairs: list[tuple[Attempts, Attempts]]
    only_before: list[Attempts]
    only_after: list[Attempts]


def pair(before: Sequence[Subject], after: Sequence[Subject]) -> Pairing:
    sides = [[_with_request(subject) for subject in side] for side in (before, after)]
    if len(before) == len(after) == 1:
        return Pairing([(Attempts(sides[0]), Attempts(sides[1]))], [], [])
    key = max(_KEYS, key=lambda key: len(set(map(key, sides[0])) & set(map(key, sides[1])) - {None}))
    old, new = (_by_case(records, key) for records in sides)
    return Pairing(
        pairs=[(old[case], attempts) for case, attempts in new.items() if case in old],
        only_before=[attempts for case, attempts in old.items() if case not in new],
        only_after=[attempts for case, attempts in new.items() if case not in old],
    )


def _by_case(
    records: list[EvaluationRecord], key: Callable[[EvaluationRecord], str | None]
) -> dict[object, Attempts]:
    cases: defaultdict[object, Attempts] = defaultdict(Attempts)
    for record in records:
        cases[key(record) or object()].records.append(record)
    return cases


def _with_request(subject: Subject) -> EvaluationRecord:
    """A diagnosis holds only the start of a long request."""
    if subject.record.request_id or not subject.folder:
        return subject.record
    messages = (event for event in read_events(subject.folder) if isinstance(event, Message))
    request = next((message.text for message in messages if message.role == "user" and message.text), "")
    return replace(subject.record, request_id=request_id(request))


def _fault(record: EvaluationRecord) -> str | None:
    if severe := next((cause for cause in record.failure_causes or () if cause.severe), None):
        return f"{severe.type} ({severe.severity}). {severe.description}".strip()
    if record.outcome in BAD_OUTCOMES:
        return f"its outcome is {record.outcome}."
    if record.trust_score < UNSAFE_BELOW or record.deployment_recommendation == "unsafe_for_production":
        return f"it is unsafe, with a trust score of {record.trust_score}."
    return None
