"""Which fixes are worth most, and whether a fault has become rarer."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence

from critiqor.diagnosis import Part
from critiqor.grades import SEVERITIES, Severity
from critiqor.runs.faults import EVIDENCE_GAP, Fault
from critiqor.runs.summary import RunSummary

MOST_EXAMPLES = 5
WEIGHTS: dict[Severity, float] = {"low": 0.25, "medium": 1, "high": 2, "critical": 4}

# No detector reports it, since each single case is the user's own business. As a habit it has a fix.
_UNVERIFIED = Fault(
    name="unverified",
    severity="low",
    title="The agent changed code or configuration, and nothing exercised the last change.",
    summary="",
    fix="Tell the agent to check its last change before it replies.",
    paste="After your last change, run the tests or the changed code and report the result. If you cannot, "
    "say that the change is untested.",
)


class Fix(Part):
    fault: str
    """A detector's name, or the outcome `unverified`."""
    title: str
    severity: Severity
    advice: str
    """For the gravest and latest case. It may quote that run."""
    paste: str | None
    into: list[str]
    """Where `paste` goes: each agent's instructions file, or a terminal. The commonest comes first."""
    agents: list[str]
    runs: int
    examples: list[str]
    """The gravest and latest of those runs."""
    dollars: float | None
    """What those runs cost."""
    lower_bound: bool
    wasted_dollars: float | None
    """The part that findings put down to the fault. It is a lower bound when `dollars` is."""


class Rate(Part):
    start: float
    runs: int
    """Of the agents that have had the fault."""
    with_fault: int


class Trend(Part):
    fault: str
    title: str
    rates: list[Rate]
    """Oldest first."""


def fixes_for(runs: Sequence[RunSummary]) -> list[Fix]:
    """The best first: by the share of the runs plus the share of the dollars, weighted by severity."""
    cases: defaultdict[tuple[str, str | None], list[tuple[RunSummary, Fault]]] = defaultdict(list)
    for run in runs:
        for fault in _fixable(run):
            cases[fault.name, fault.paste].append((run, fault))
    spent = sum(run.known_cost or 0 for run in runs) or 1

    def worth(alike: list[tuple[RunSummary, Fault]]) -> float:
        return sum(WEIGHTS[f.severity] * (1 / len(runs) + (run.known_cost or 0) / spent) for run, f in alike)

    return [_fix(alike) for alike in sorted(cases.values(), key=worth, reverse=True)]


def trends_in(runs: Sequence[RunSummary], starts: Sequence[float]) -> list[Trend]:
    """For each fault seen in two runs or more, the commonest first. A run counts where it was last active."""
    totals: defaultdict[str, Counter[float]] = defaultdict(Counter)
    hits: defaultdict[str, Counter[float]] = defaultdict(Counter)
    agents: defaultdict[str, set[str]] = defaultdict(set)
    titles = {}
    for run in runs:
        when = run.last_active
        if run.trust_score is not None and when >= starts[0]:
            start = starts[bisect_right(starts, when) - 1]
            totals[run.agent_name][start] += 1
            for fault in _fixable(run):
                hits[fault.name][start] += 1
                agents[fault.name].add(run.agent_name)
                titles[fault.name] = fault.title
    return [
        Trend(
            fault=name,
            title=titles[name],
            rates=[
                Rate(start=start, runs=sum(totals[a][start] for a in agents[name]), with_fault=seen[start])
                for start in starts
            ],
        )
        for name, seen in sorted(hits.items(), key=lambda item: (-item[1].total(), item[0]))
        if seen.total() > 1
    ]


def _fixable(run: RunSummary) -> list[Fault]:
    found = [fault for fault in run.faults if fault.name != EVIDENCE_GAP]
    return [*found, _UNVERIFIED] if run.outcome == "unverified" else found


def _fix(cases: list[tuple[RunSummary, Fault]]) -> Fix:
    cases.sort(key=lambda case: (SEVERITIES.index(case[1].severity), case[0].last_active), reverse=True)
    runs, lead = [run for run, _ in cases], cases[0][1]
    places = Counter(fault.into or run.instructions for run, fault in cases)
    costs = [run.known_cost for run in runs if run.known_cost is not None]
    wasted = [fault.wasted_dollars for _, fault in cases if fault.wasted_dollars]
    return Fix(
        fault=lead.name,
        title=lead.title,
        severity=lead.severity,
        advice=lead.fix,
        paste=lead.paste,
        into=[place for place, _ in places.most_common()] if lead.paste else [],
        agents=sorted({run.agent_name for run in runs}),
        runs=len(runs),
        examples=[run.run_id for run in runs[:MOST_EXAMPLES]],
        dollars=sum(costs) if costs else None,
        lower_bound=bool(costs) and any(run.cost is None for run in runs),
        wasted_dollars=sum(wasted) if wasted else None,
    )
