from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Detector, Finding, Message, Prose, Run, Series, Step, code, excerpt
from critiqor_detectors.loops.limits import PEERS, turn_limit

SHORTEST = 40
LONGEST = 800
ALIKE_PERCENT = 80


@dataclass(slots=True)
class _Refrain:
    said: Prose
    sayings: Series[Message] = field(default_factory=Series)
    idle: int = 0
    """How many times in a row it was said with no new result in between."""
    longest: int = 0

    def is_said_in(self, message: Message, said: Prose) -> bool:
        from rapidfuzz import fuzz

        first = self.sayings.first
        is_alike = fuzz.ratio(said.plain, self.said.plain, score_cutoff=ALIKE_PERCENT)
        is_same_voice = (first.agent, first.role) == (message.agent, message.role)
        return is_same_voice and is_alike > 0 and said.specifics == self.said.specifics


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

    Instruction: If another agent has not given you what you need after two requests, change your plan or tell
    the user.
    """

    times: int = 3
    """Sayings that make a finding. Twice as many, with no new result between, make it high severity."""

    _refrains: deque[_Refrain] = field(default_factory=lambda: deque(maxlen=12), init=False)
    _agents: set[str] = field(default_factory=set, init=False)
    _results: deque[int] = field(default_factory=lambda: deque(maxlen=20), init=False)

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding]:
        if (agent := event.output.agent if isinstance(event, Step) else event.agent) and len(
            self._agents
        ) < 2:
            self._agents.add(agent)
        if isinstance(event, Step):
            if self._refrains and not event.failed and event.result_key not in self._results:
                self._results.append(event.result_key)
                for refrain in self._refrains:
                    refrain.idle = 0
        elif event.role == "user" and run.trigger not in PEERS:
            self._refrains.clear()
        elif event.role == "user" or (event.role == "assistant" and len(self._agents) > 1):
            text = event.text.strip()
            is_prose = len(text) <= LONGEST and "{" not in text and "```" not in text
            if is_prose and len(text) >= (SHORTEST if event.role == "assistant" else 1):
                yield from self._hear(event, Prose(text), run)

    def _hear(self, message: Message, said: Prose, run: Run) -> Iterator[Finding]:
        refrain = next((old for old in self._refrains if old.is_said_in(message, said)), None)
        if refrain is None:
            self._refrains.append(refrain := _Refrain(said))
        refrain.sayings.add(message)
        refrain.idle += 1
        longest = refrain.longest = max(refrain.longest, refrain.idle)
        sayings, first = refrain.sayings, refrain.sayings.first
        if sayings.count >= self.times and (refrain.idle > 1 or longest >= self.times):
            who = (
                code(excerpt(first.agent, 60))
                if first.agent and first.role == "assistant"
                else "Another agent"
            )
            yield Finding(
                key=sayings.key,
                mode="infinite_tool_loop",
                severity="high"
                if longest >= 2 * self.times
                else "medium"
                if longest >= self.times
                else "low",
                certainty=0.8,
                summary=f"{who} said nearly the same thing {sayings.count:,} times: "
                f'"{excerpt(first.text, 100)}"',
                evidence=sayings.events,
                waste=sayings.waste if refrain.idle == sayings.count else None,
                fix="Check that the receiving agent can do this at all, and have the sender change its plan "
                f"after two tries. {run.profile.fix('peer_limit', turn_limit(run))}",
            )
