import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Prose,
    Recent,
    Run,
    Series,
    Severity,
    Step,
    Waste,
    Withdrawal,
    regex,
)
from critiqor_detectors.loops.limits import loop_limit
from critiqor_detectors.loops.streak import RUNAWAY_CALLS

MOST_ERRORS_FOLLOWED = 16
FORGOTTEN_AFTER = 60
"""An error that comes back after this many events of other work starts a new series."""
NO_HITS = 0
"""Stands in for the error of a search that came back empty."""

_TOKEN = regex(r"[\w-]+")
_SAYS_NOTHING = regex(r"(?:exit \d+)?\W*(?:error|failed)?\W*", re.IGNORECASE)


class _Tries(Series[Step]):
    """The calls that met one error. `total` counts those that were new, or came after new work."""

    in_a_row = 0
    """How many came since anything last worked."""
    since: Step
    """The first of those."""
    hunting = False
    """They looked for different things, none of which exists."""
    severity: Severity | None = None

    def is_stale(self, step: Step) -> bool:
        return step.call.seq - self.latest.call.seq > FORGOTTEN_AFTER


@dataclass
class SameError(Detector):
    """The agent keeps changing its call, and the error stays the same.

    Why it matters: the changes miss the cause, so each try costs a model call and gets no closer. Loop
    guards that compare arguments do not see it.

    Example: `git push`, `git push -u origin main` and four more variants all end in "Permission denied
    (publickey)". Or a dozen rewordings of one search all come back empty.

    Not this: debugging in which the error changes, probes that fail for different reasons, working down a
    list of items some of which do not exist, calls made together before the first had failed, or a few
    failures followed by a call that works.

    Fix: remove the cause that the error names, and tell the agent to report an error that survives two
    tries.

    Instruction: If the same error survives two different attempts, stop changing the call. Find the cause
    that the error names, or report it.
    """

    in_a_row: int = 6
    """Tries with nothing working in between that make it high severity. With work between, twice as many."""

    _errors: Recent[tuple[str, int], _Tries] = field(
        default_factory=lambda: Recent(MOST_ERRORS_FOLLOWED), init=False
    )
    _recent: deque[int] = field(default_factory=lambda: deque(maxlen=12), init=False)
    _sources: deque[str] = field(default_factory=lambda: deque(maxlen=6), init=False)
    _paused: bool = field(default=False, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Message):
            if event.role == "user":
                self._sources.append(event.text)
                if not run.profile.is_from_person(event):
                    self._errors.clear()
        elif event.failed or ("query" in event.arguments.named and event.no_hits):
            yield from self._failure(event, run)
            self._recent.append(event.call_key)
            self._paused = False
        elif self._errors and event.is_pause:
            self._paused = True
        else:
            if self._errors:
                yield from self._success(event, run)
            self._recent.append(event.call_key)
            self._sources.append(event.output.text)

    def _failure(self, step: Step, run: Run) -> Iterator[Finding]:
        says_why = step.text.strip() and not _SAYS_NOTHING.fullmatch(step.failure or "")
        key = (step.tool, (step.error_key if says_why else step.call_key) if step.failed else NO_HITS)
        for other_key, other in list(self._errors.items()):
            if other_key != key and other.latest.call_key == step.call_key:
                del self._errors[other_key]  # the same call now fails in a new way, which is progress
        tries = self._errors.get(key) or _Tries()
        if tries and (_seeks_another(step, tries.first) or (not tries.in_a_row and tries.is_stale(step))):
            tries = _Tries()
        self._errors[key] = tries
        if tries and step.call.seq < tries.latest.output.seq:
            return  # it was made together with the last one, before that had failed
        if (
            tries
            and (step.fault == "not_found" or not step.failed)
            and step.call_key != tries.latest.call_key
        ):
            if self._was_given(step, tries.latest):
                return
            tries.hunting = tries.hunting or not _is_same_call(step, tries.latest)
        tries.since = tries.since if tries.in_a_row else step
        tries.add(step, not tries.in_a_row or step.call_key not in self._recent)
        tries.in_a_row += 1
        if severity := self._severity(tries) or tries.severity:
            tries.severity = severity
            yield _finding(tries, severity, run)

    def _was_given(self, step: Step, previous: Step) -> bool:
        """Whether what is new in the call came from the user or from an earlier result."""
        new = set(_TOKEN.findall(step.subject)) - set(_TOKEN.findall(previous.subject))
        return bool(new) and new <= {token for text in self._sources for token in _TOKEN.findall(text[:4000])}

    def _success(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        is_new = step.call_key not in self._recent
        for key, tries in list(self._errors.items()):
            is_way_out = is_new and step.tool == key[0] and (tries.hunting or step.arguments.command is None)
            if is_way_out or step.repairs(tries.latest) or (not tries.severity and tries.is_stale(step)):
                del self._errors[key]
                is_brief = tries.count < 2 * self.in_a_row
                if tries.severity and is_brief and tries.severity != "high":
                    yield Withdrawal(tries.key)
                elif tries.severity and tries.count < RUNAWAY_CALLS:
                    found = _finding(tries, "low" if is_brief else "medium", run)
                    yield replace(found, summary=f"{found.summary} A later call worked.")
            elif is_new:
                tries.in_a_row = 0

    def _severity(self, tries: _Tries) -> Severity | None:
        if tries.total < 3:
            return None  # one call on repeat is a plain loop
        latest = tries.latest
        limit = self.in_a_row * (2 if tries.hunting or (self._paused and latest.fault == "transient") else 1)
        together = sum(other.in_a_row for other in self._errors.values() if other.in_a_row >= 3)
        if (tries.in_a_row >= 3 and together >= limit) or tries.count >= 2 * limit:
            return "high"
        if tries.in_a_row >= limit * 2 / 3 or tries.count >= limit:
            return "medium"
        only_looks = latest.arguments.command or latest.arguments.first(("url", "query"))
        return None if only_looks or latest.fault in ("not_found", "transient") else "low"


def _seeks_another(step: Step, first: Step) -> bool:
    """A search that shares no word with the first."""
    queries = (Prose(search.arguments.named.get("query", "")).terms for search in (step, first))
    return not step.failed and frozenset.isdisjoint(*queries)


def _is_same_call(step: Step, previous: Step) -> bool:
    """Whether it differs only in ids and numbers, or is a command that got the very same answer."""
    one, other = (re.sub(r"[\w-]*\d[\w-]*", "#", call.subject) for call in (step, previous))
    is_same_answer = step.arguments.command is not None and step.result_key == previous.result_key
    return step.failed and (is_same_answer or one == other)


def _finding(tries: _Tries, severity: Severity, run: Run) -> Finding:
    first, latest = tries.first, tries.latest
    if latest.failed:
        is_interrupted = first.call_key == latest.call_key and tries.in_a_row < tries.count
        how = "with other work in between" if is_interrupted else "while the agent varied the call"
        summary = (
            f"`{latest.tool}` failed {tries.count:,} times with the same error ({latest.failure}) {how}."
        )
        fix = (
            f"Remove the cause that the error names ({latest.failure}): no variant of {first.label} got "
            "round it."
        )
    else:
        summary = f"{first.label} found nothing, and nor did {tries.count - 1:,} more searches like it."
        fix = (
            f"Check that `{latest.tool}` can find anything at all, and have the agent give up after a "
            "few tries."
        )
    return Finding(
        key=tries.key,
        mode="infinite_tool_loop",
        severity=severity,
        certainty=1 if latest.failed else 0.8,
        summary=summary,
        evidence=tries.events,
        chain=[
            Cause(first.call, f"The agent called {first.label}."),
            Cause(first.output, f"It failed ({first.failure})." if first.failed else "It found nothing."),
            Cause(latest.call, f"Try number {tries.count:,}, {latest.label}, fared the same."),
        ],
        waste=Waste(start=tries.since.output, end=latest.output),
        tool=latest.tool,
        fix=f"{fix} {loop_limit(run)}",
    )
