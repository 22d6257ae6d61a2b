"""Faults that no single run shows, because each run looks small or like a one-off."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Literal

from critiqor.diagnosis import Part, Source
from critiqor.runs.store import RunStore
from critiqor.runs.summary import RunSummary, summarize
from critiqor.wording import counted, dollars, duration, excerpt

if TYPE_CHECKING:
    from critiqor.agent import Profile

FEWEST_IDLE_RUNS = 6
HEAVY_HEARTBEAT_TOKENS = 20_000
"""For each model call."""
FEWEST_FAILED_JOBS = 3
FEWEST_LOOPING_RUNS = 2
COPY_DISTANCE = 20

Kind = Literal["idle_heartbeats", "failing_job", "recurring_loop"]


class Pattern(Part):
    id: str
    """Stays the same for as long as the pattern goes on."""
    kind: Kind
    agent: str | None
    summary: str
    """Quotes nothing that the agent read or wrote."""
    fix: str
    runs: list[str]
    tokens: int
    dollars: float | None
    known_dollars: float | None
    """For the calls that have a price: a lower bound when `dollars` is None."""


def find_patterns(store: RunStore, *ended: RunSummary) -> list[Pattern]:
    """`ended` stand in for runs that are over, and perhaps not yet finalized."""
    given = {summary.run_id: summary for summary in ended}
    return patterns_in(given.get(folder.id) or summarize(folder) for folder in store.all())


def patterns_in(summaries: Iterable[RunSummary]) -> list[Pattern]:
    """The patterns that are still going on: a later run that breaks one ends it."""
    agents: defaultdict[str | None, list[RunSummary]] = defaultdict(list)
    for run in sorted(summaries, key=lambda run: run.started_at or 0):
        is_judged = run.trust_score is not None and run.readiness != "insufficient_evidence"
        if is_judged and not _has_twin(run, agents[run.agent][-COPY_DISTANCE:]):
            agents[run.agent].append(run)
    finders = (_recurring_loop, _failing_jobs, _idle_heartbeats)
    return [pattern for runs in agents.values() for finder in finders for pattern in finder(runs)]


def _has_twin(run: RunSummary, others: Sequence[RunSummary]) -> bool:
    tokens = run.tokens
    return any(_is_copy(run, other) for other in others if other.tokens == tokens)


def _is_copy(run: RunSummary, earlier: RunSummary) -> bool:
    """A session that was recorded live and then imported happened once."""
    if (run.tool_calls, run.fault) != (earlier.tool_calls, earlier.fault):
        return False
    overlaps = (run.started_at or 0) <= (earlier.ended_at or -1)
    is_from_file = [bool(each.source and each.source.path) for each in (run, earlier)]
    return overlaps and any(is_from_file) and run.source != earlier.source


def _idle_heartbeats(runs: Sequence[RunSummary]) -> Iterator[Pattern]:
    idle = _latest_streak([run for run in runs if not run.job], _is_idle_heartbeat)
    calls = sum(run.model_calls or 0 for run in idle)
    if len(idle) >= FEWEST_IDLE_RUNS and _tokens(idle) >= HEAVY_HEARTBEAT_TOKENS * max(calls, 1):
        span = duration((idle[-1].ended_at or idle[-1].started_at or 0) - (idle[0].started_at or 0))
        yield _pattern(
            "idle_heartbeats",
            idle,
            f"For {span} nobody has talked to this agent, and {len(idle):,} heartbeat runs did no work "
            f"while sending about {counted(_tokens(idle) // max(calls, 1), 'token')} a call.",
            _profile(idle).fix(
                "idle_heartbeats",
                "Run the check without the history, on a cheap model.",
            ),
        )


def _is_idle_heartbeat(run: RunSummary) -> bool:
    # Reading its checklist is one tool call between two model calls; work takes more.
    return run.triggers == ("heartbeat",) and 2 * (run.tool_calls or 0) <= (run.model_calls or 0)


def _failing_jobs(runs: Sequence[RunSummary]) -> Iterator[Pattern]:
    jobs: defaultdict[str, list[RunSummary]] = defaultdict(list)
    for run in runs:
        if run.job:
            jobs[run.job].append(run)
    for job, executions in jobs.items():
        failed = _same_fault_as_latest(executions)
        if len(failed) >= FEWEST_FAILED_JOBS:
            yield _pattern(
                "failing_job",
                failed,
                f"The scheduled job `{excerpt(job)}` failed the same way in its last {len(failed)} runs.",
                f"Disable the job until the cause is fixed; `critiqor show {failed[-1].run_id}` names it.",
            )


def _recurring_loop(runs: Sequence[RunSummary]) -> Iterator[Pattern]:
    looping = _same_fault_as_latest([run for run in runs if not run.job and not _is_idle_heartbeat(run)])
    if len(looping) >= FEWEST_LOOPING_RUNS and looping[-1].mode == "infinite_tool_loop":
        tool = f" on `{excerpt(looping[-1].tool)}`" if looping[-1].tool else ""
        afresh = _profile(looping).fix("new_session", "Start a fresh session.")
        yield _pattern(
            "recurring_loop",
            looping,
            f"The same loop{tool} came back in each of the last {len(looping)} runs.",
            f"A restart does not end it. {afresh} Remove the cause that "
            f"`critiqor show {looping[-1].run_id}` names.",
        )


def _same_fault_as_latest(runs: Sequence[RunSummary]) -> list[RunSummary]:
    return _latest_streak(runs, lambda run: run.severity not in (None, "low") and run.fault == runs[-1].fault)


def _latest_streak(runs: Sequence[RunSummary], belongs: Callable[[RunSummary], bool]) -> list[RunSummary]:
    return list(takewhile(belongs, reversed(runs)))[::-1]


def _profile(runs: Sequence[RunSummary]) -> "Profile":
    from critiqor.plugins import profile_of  # slow to import, and most lists of runs hold no pattern

    return profile_of((runs[-1].source or Source()).framework)


def _tokens(runs: Sequence[RunSummary]) -> int:
    return sum(run.tokens or 0 for run in runs)


def _pattern(kind: Kind, runs: Sequence[RunSummary], summary: str, fix: str) -> Pattern:
    costs = [run.known_cost for run in runs if run.known_cost is not None]
    known = sum(costs) if costs else None
    is_partial = any(run.cost is None for run in runs)
    return Pattern(
        id=f"{kind}-{runs[0].run_id}",
        kind=kind,
        agent=runs[0].agent,
        summary=summary if known is None else f"{summary} They cost {dollars(known, at_least=is_partial)}.",
        fix=fix,
        runs=[run.run_id for run in runs],
        tokens=_tokens(runs),
        dollars=None if is_partial else known,
        known_dollars=known,
    )
