"""Finding runs: the one filter behind the command line, the page and MCP."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field

from critiqor.diagnosis import OutcomeState, Part
from critiqor.errors import CritiqorError
from critiqor.fleet.moments import moment
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore
from critiqor.runs.summary import RunSummary, summarize, summary_of, unreadable

if TYPE_CHECKING:
    from critiqor.settings import Settings

Facet = Literal["agent", "project", "outcome", "fault"]
Moment = Annotated[float, BeforeValidator(lambda when: moment(when) if isinstance(when, str) else when)]
Name = Annotated[str, Field(max_length=500)]

_VALUES: dict[Facet, Callable[[RunSummary], Sequence[str]]] = {
    "agent": lambda run: [run.agent_name],
    "project": lambda run: [run.project or "unknown"],
    "outcome": lambda run: [run.outcome or "unknown"],
    "fault": lambda run: [fault.name for fault in run.faults],
}


class Count(Part):
    name: str
    runs: int


class RunFilter(Part):
    """A run must agree with every field that is given. Names match in any letter case."""

    q: Name = ""
    """Words that must all occur in its id, task, agent, project, outcome, faults or source."""
    agent: Name | None = None
    """As in `FRAMEWORK/AGENT`, or either half of it."""
    project: Name | None = None
    outcome: OutcomeState | None = None
    fault: Name | None = None
    """A detector's name."""
    needs_look: bool = False
    since: Moment | None = None
    until: Moment | None = None
    """The run was at work at some time from `since` to just before `until`."""

    def matches(self, run: RunSummary) -> bool:
        return self._is_in_scope(run) and not self._missed(run)

    def counts(self, runs: Iterable[RunSummary]) -> dict[Facet, list[Count]]:
        """For each value, the commonest first, how many runs there would be if it were the one chosen."""
        tallies: dict[Facet, Counter[str]] = {facet: Counter() for facet in _VALUES}
        for run in filter(self._is_in_scope, runs):
            missed = self._missed(run)
            for facet, tally in tallies.items():
                if missed in ([], [facet]):
                    tally.update(_VALUES[facet](run))
        return {facet: counts_of(tally) for facet, tally in tallies.items()}

    def _is_in_scope(self, run: RunSummary) -> bool:
        if (self.needs_look and not run.needs_look) or not was_active(run, self.since, self.until):
            return False
        text = _text_of(run) if self.q else ""
        return all(word in text for word in self.q.casefold().split())

    def _missed(self, run: RunSummary) -> list[Facet]:
        return [facet for facet in _VALUES if (name := getattr(self, facet)) and not _has(run, facet, name)]


def was_active(run: RunSummary, since: float | None, until: float | None) -> bool:
    is_at_work = run.status == "live" and run.outcome == "running"
    is_recent = since is None or is_at_work or run.last_active >= since
    return is_recent and (until is None or run.began < until)


def counts_of(tally: Counter[str]) -> list[Count]:
    return [Count(name=name, runs=runs) for name, runs in tally.most_common()]


def current_summaries(store: RunStore, settings: Callable[[], "Settings"]) -> list[RunSummary]:
    """Oldest first, with open runs as their evidence stands. Only those need the settings."""
    return [current_summary(folder, settings) for folder in store.all()]


def current_summary(folder: RunFolder, settings: Callable[[], "Settings"]) -> RunSummary:
    run = summarize(folder)
    if run.status == "finalized" or run.problem:
        return run
    from critiqor.runs.finalize import replay

    chosen = settings()
    try:
        # Never finished: checks made at a run's end would misjudge a turn in progress.
        so_far = replay(folder, chosen, finish=False).snapshot()
    except CritiqorError as error:
        return unreadable(folder, error)
    return summary_of(so_far, run.status, run.created_at) if so_far.metrics.events else run


def _has(run: RunSummary, facet: Facet, name: str) -> bool:
    values, name = [value.casefold() for value in _VALUES[facet](run)], name.strip().casefold()
    if facet == "agent":
        values += values[0].split("/", 1)
    return (name.replace(" ", "_").replace("-", "_") if facet == "fault" else name) in values


def _text_of(run: RunSummary) -> str:
    fields = [run.run_id, run.title, run.agent_name, run.project, run.job]
    fields += [run.source.path] if run.source else []
    fields += [run.outcome, run.outcome_reason, run.primary_diagnosis, run.mode]
    fields += [text for fault in run.faults for text in (fault.name, fault.summary)]
    return " ".join(filter(None, fields)).casefold()
