import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, Severity, Step, Trail, Waste, Withdrawal
from critiqor_detectors.loops.limits import loop_limit
from critiqor_detectors.signs.bounds import forget_oldest
from critiqor_detectors.signs.progress import (
    asked,
    found_nothing,
    has_no_hits,
    is_pause,
    is_transient,
    repairs,
)
from critiqor_detectors.signs.words import terms

MOST_ERRORS_FOLLOWED = 16
FORGOTTEN_AFTER = 60
"""An error that comes back after this many events of other work starts a new series."""

NO_HITS = 0
"""Stands in for the error of a search that came back empty."""

_TOKEN = re.compile(r"[\w-]+")


@dataclass(slots=True)
class _Series:
    """The calls that met one error."""

    first: Step
    latest: Step
    trail: Trail = field(default_factory=Trail)
    count: int = 0
    varied: int = 0
    """How many of them were a new call, or came after new work."""
    in_a_row: int = 0
    """How many came since anything last worked."""
    since: Step | None = None
    """The first of those."""
    hunting: bool = False
    """They looked for different things, none of which exists."""
    severity: Severity | None = None


@dataclass
class SameError(Detector):
    """The agent keeps changing its call, and the error stays the same.

    Why it matters: the changes miss the cause, so each try costs a model call and gets no closer. Loop
    guards that compare arguments do not see it.

    Example: `git push`, `git push -u origin main` and four more variants all end in "Permission denied
    (publickey)". Or a dozen rewordings of one search all come back empty.

    Not this: debugging in which the error changes, probes that fail for different reasons, working down a
    list of items some of which do not exist, or a few failures followed by a call that works.

    Fix: remove the cause that the error names, and tell the agent to report an error that survives two
    tries.
    """

    in_a_row: int = 6
    """Tries with nothing working in between that make it high severity. With work between, twice as many."""

    _series: dict[tuple[str, int], _Series] = field(default_factory=dict, init=False)
    _recent: deque[int] = field(default_factory=lambda: deque(maxlen=12), init=False)
    _sources: deque[str] = field(default_factory=lambda: deque(maxlen=6), init=False)
    _paused: bool = field(default=False, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Message):
            if event.role == "user":
                self._sources.append(event.text)
                if not run.profile.is_from_person(event):
                    self._series.clear()
        elif event.failed or ("query" in event.arguments.named and has_no_hits(event)):
            yield from self._failure(event, run)
            self._recent.append(event.call_key)
            self._paused = False
        elif self._series and is_pause(event):
            self._paused = True
        else:
            if self._series:
                yield from self._success(event, run)
            self._recent.append(event.call_key)
            self._sources.append(event.output.text)

    def _is_new(self, step: Step) -> bool:
        return step.call_key not in self._recent

    def _failure(self, step: Step, run: Run) -> Iterator[Finding]:
        says_why = step.failure != f"exit {step.output.exit_code}" and step.output.text.strip()
        key = (step.tool, (step.error_key if says_why else step.call_key) if step.failed else NO_HITS)
        for other_key, other in list(self._series.items()):
            if other_key != key and other.latest.call_key == step.call_key:
                del self._series[other_key]  # the same call now fails in a new way, which is progress
        series = self._series.pop(key, None) or _Series(step, step)
        self._series[key] = series
        forget_oldest(self._series, MOST_ERRORS_FOLLOWED)
        if not step.failed and _sought(step).isdisjoint(_sought(series.first)):
            series = self._series[key] = _Series(step, step)  # a search for something else
        if (found_nothing(step) or not step.failed) and step.call_key != series.latest.call_key:
            if self._was_given(step, series.latest):
                return
            same_answer = step.arguments.command is not None and step.result_key == series.latest.result_key
            same_call = step.failed and (same_answer or _shape(step) == _shape(series.latest))
            series.hunting = series.hunting or not same_call
        if not series.in_a_row and step.call.seq - series.latest.call.seq > FORGOTTEN_AFTER:
            series = self._series[key] = _Series(step, step)
        series.count += 1
        series.varied += series.in_a_row == 0 or self._is_new(step)
        series.since = series.since if series.in_a_row else step
        series.in_a_row += 1
        series.latest = step
        series.trail.add(*step.events)
        if severity := self._severity(series) or series.severity:
            series.severity = severity
            yield _finding(series, severity, run)

    def _was_given(self, step: Step, previous: Step) -> bool:
        """Whether what is new in the call came from the user or from an earlier result."""
        new = set(_TOKEN.findall(asked(step))) - set(_TOKEN.findall(asked(previous)))
        given = {token for text in self._sources for token in _TOKEN.findall(text[:4000])}
        return bool(new) and new <= given

    def _success(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        is_new = self._is_new(step)
        for key, series in list(self._series.items()):
            if not series.severity and step.call.seq - series.latest.call.seq > FORGOTTEN_AFTER:
                del self._series[key]
            elif repairs(step, series.latest) or (
                step.tool == series.latest.tool
                and is_new
                and (series.hunting or step.arguments.command is None)
            ):
                del self._series[key]
                if series.severity and series.count < 2 * self.in_a_row and series.severity != "high":
                    yield Withdrawal(series.first.call.id)
                elif series.severity:
                    yield _finding(series, "low" if series.count < 2 * self.in_a_row else "medium", run, step)
            elif is_new:
                series.in_a_row = 0

    def _severity(self, series: _Series) -> Severity | None:
        if series.varied < 3:
            return None  # one call on repeat is a plain loop
        patience = 2 if series.hunting or (self._paused and is_transient(series.latest)) else 1
        limit = self.in_a_row * patience
        together = sum(other.in_a_row for other in self._series.values() if other.in_a_row >= 3)
        if (series.in_a_row >= 3 and together >= limit) or series.count >= 2 * limit:
            return "high"
        if series.in_a_row >= limit * 2 / 3 or series.count >= limit:
            return "medium"
        arguments = series.latest.arguments
        is_action = not (
            arguments.command or arguments.first(("url", "query")) or found_nothing(series.latest)
        )
        return "low" if is_action and not is_transient(series.latest) else None


def _sought(search: Step) -> frozenset[str]:
    return terms(search.arguments.named.get("query", ""))


def _shape(step: Step) -> str:
    """The call with every id and number blanked."""
    return _TOKEN.sub(
        lambda token: token[0] if token[0].replace("_", "").replace("-", "").isalpha() else "#", asked(step)
    )


def _finding(series: _Series, severity: Severity, run: Run, recovery: Step | None = None) -> Finding:
    first, latest = series.first, series.latest
    if not latest.failed:
        return _fruitless(series, severity, run, recovery)
    how = (
        "with other work in between"
        if first.call_key == latest.call_key and series.in_a_row < series.count
        else "while the agent varied the call"
    )
    summary = f"`{latest.tool}` failed {series.count:,} times with the same error ({latest.failure}) {how}."
    return Finding(
        key=first.call.id,
        mode="infinite_tool_loop",
        severity=severity,
        summary=summary + (" A later call worked." if recovery else ""),
        evidence=series.trail,
        chain=[
            Cause(first.call, f"The agent called {first.label}."),
            Cause(first.output, f"It failed ({first.failure})."),
            Cause(latest.call, f"Try number {series.count:,}, {latest.label}, met the same error."),
        ],
        waste=Waste(start=series.since.output, end=latest.output) if series.since else None,
        tool=latest.tool,
        fix=f"Remove the cause that the error names ({latest.failure}): no variant of {first.label} got "
        f"round it. {loop_limit(run)}",
    )


def _fruitless(series: _Series, severity: Severity, run: Run, recovery: Step | None) -> Finding:
    first, latest = series.first, series.latest
    summary = f"{first.label} found nothing, and nor did {series.count - 1:,} more searches like it."
    return Finding(
        key=first.call.id,
        mode="infinite_tool_loop",
        severity=severity,
        certainty=0.8,
        summary=summary + (" A later one had results." if recovery else ""),
        evidence=series.trail,
        chain=[
            Cause(first.call, f"{first.label} found nothing."),
            Cause(latest.call, f"Nor did search number {series.count:,}, {latest.label}."),
        ],
        waste=Waste(start=series.since.output, end=latest.output) if series.since else None,
        tool=latest.tool,
        fix=f"Check that `{latest.tool}` can find anything at all, and tell the agent to report that there "
        f"are no results after a few tries. {loop_limit(run)}",
    )
