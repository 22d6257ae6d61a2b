from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from critiqor.detector import Cause, Detector, Finding, Message, Run, Severity, Step, Trail, Waste, excerpt
from critiqor_detectors.loops.limits import turn_limit
from critiqor_detectors.signs.claims import specifics
from critiqor_detectors.signs.requests import is_from_agent

SHORTEST = 40
LONGEST = 800
ALIKE_PERCENT = 80


@dataclass(slots=True)
class _Refrain:
    first: Message
    text: str
    trail: Trail
    count: int = 1
    idle: int = 1
    """How many times in a row it was said with no new result in between."""
    results: int = 0
    severity: Severity = "low"


@dataclass
class TalkingInCircles(Detector):
    """One agent tells another nearly the same thing again and again.

    Why it matters: the other agent cannot do it or does not understand it, and saying it again changes
    neither. Two agents that answer each other's replies never stop by themselves.

    Example: an orchestrator asks five times for a file to be opened that the reader has already said is
    missing.

    Not this: one instruction applied to different items or pages, a single agent narrating its work, or a
    person or a schedule that asks for the same thing again.

    Fix: have the asking agent change its plan after two tries, and cap the rounds between agents.
    """

    times: int = 3
    """Sayings that make a finding. Twice as many, with no new result between, make it high severity."""

    _refrains: deque[_Refrain] = field(default_factory=lambda: deque(maxlen=12), init=False)
    _speaker: str | None = field(default=None, init=False)
    _is_group: bool = field(default=False, init=False)
    _results: int = field(default=0, init=False)
    _seen: deque[int] = field(default_factory=lambda: deque(maxlen=20), init=False)

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding]:
        agent = event.output.agent if isinstance(event, Step) else event.agent
        self._speaker = self._speaker or agent
        self._is_group = self._is_group or agent not in (None, self._speaker)
        if isinstance(event, Step):
            if self._refrains and not event.failed and event.result_key not in self._seen:
                self._seen.append(event.result_key)
                self._results += 1
        elif event.role == "user" and not is_from_agent(run):
            self._refrains.clear()
        elif event.role == "user" or (event.role == "assistant" and self._is_group):
            text = event.text.strip()
            is_prose = len(text) <= LONGEST and "{" not in text and "```" not in text
            if is_prose and len(text) >= (SHORTEST if event.role == "assistant" else 1):
                yield from self._hear(event, text, run)

    def _hear(self, message: Message, text: str, run: Run) -> Iterator[Finding]:
        for refrain in self._refrains:
            same_voice = (refrain.first.agent, refrain.first.role) == (message.agent, message.role)
            if same_voice and _says_the_same(text, refrain.text):
                break
        else:
            self._refrains.append(_Refrain(message, text, Trail([message]), results=self._results))
            return
        refrain.count += 1
        refrain.idle = refrain.idle + 1 if refrain.results == self._results else 1
        refrain.results = self._results
        refrain.trail.add(message)
        if refrain.idle >= 2 * self.times:
            refrain.severity = "high"
        elif refrain.idle >= self.times and refrain.severity == "low":
            refrain.severity = "medium"
        if refrain.count >= self.times and (refrain.idle > 1 or refrain.severity != "low"):
            yield _finding(refrain, message, run)


def _says_the_same(text: str, earlier: str) -> bool:
    return fuzz.ratio(text, earlier, processor=str.lower, score_cutoff=ALIKE_PERCENT) > 0 and specifics(
        text
    ) == specifics(earlier)


def _finding(refrain: _Refrain, latest: Message, run: Run) -> Finding:
    first = refrain.first
    who = f"`{excerpt(first.agent, 60)}`" if first.agent and first.role == "assistant" else "Another agent"
    limit = run.profile.fix("peer_limit", turn_limit(run))
    return Finding(
        key=first.id,
        mode="infinite_tool_loop",
        severity=refrain.severity,
        certainty=0.8,
        summary=f'{who} said nearly the same thing {refrain.count:,} times: "{excerpt(first.text, 100)}"',
        evidence=refrain.trail,
        chain=[
            Cause(first, f'{who} said "{excerpt(first.text)}"'),
            Cause(latest, f"That did not settle it, and it was said {refrain.count:,} times in all."),
        ],
        waste=Waste(start=first, end=latest) if refrain.idle == refrain.count else None,
        fix="Check that the receiving agent can do this at all, and have the sender change its plan after "
        f"two tries. {limit}",
    )
