from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, Step, Trail, Waste, excerpt
from critiqor_detectors.loops.limits import loop_limit
from critiqor_detectors.signs.bounds import forget_oldest
from critiqor_detectors.signs.claims import specifics, topics
from critiqor_detectors.signs.progress import is_pause
from critiqor_detectors.signs.requests import is_from_agent

MOST_TARGETS = 200
MOST_WORDS = 500

_TEXTS = ("message", "text", "body", "content", "msg", "memory", "note")
_TARGETS = frozenset(
    """to target targets channel channelid recipient recipients chat chatid room sessionkey sessionid
    agent agentid user userid email phone thread threadid conversationid issue issuenumber ticketid""".split()  # noqa: SIM905
)


@dataclass(slots=True)
class _Thread:
    """What one target has been told."""

    first: Step
    text: str
    words: set[str] = field(default_factory=set)
    facts: set[str] = field(default_factory=set)
    trail: Trail = field(default_factory=Trail)
    count: int = 0
    previous: str = ""
    work_done: int = 0


@dataclass
class MessageFlood(Detector):
    """The same message, or a rewording of it, goes to one target again and again.

    Why it matters: real people get every copy, and two agents can keep each other going for ever. Each send
    returns a fresh message id, so the results look new.

    Example: "The report is ready" goes to one channel six times in slightly different words.

    Not this: one notice to many recipients, updates that carry new facts, or one reminder for each request or
    scheduled run.

    Fix: tell the agent that a send which returns an id has arrived.
    """

    scope = "run"

    copies: int = 5
    """Copies that make it high severity. Three make a finding."""

    _threads: dict[tuple[str, str, str], _Thread] = field(default_factory=dict, init=False)
    _sent: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=8), init=False)
    _work_done: int = field(default=0, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        if isinstance(event, Message):
            if self._threads and event.role == "user" and self._is_new_request(event, run):
                self._threads = {key: value for key, value in self._threads.items() if key[0] != run.session}
            return
        arguments = event.arguments
        text = arguments.first(_TEXTS)
        target = text and ", ".join(value for name, value in arguments.values if name in _TARGETS)
        if not text or arguments.path or arguments.command or not (target or _is_all_it_takes(event)):
            self._work_done += bool(self._threads) and not is_pause(event)
        elif not event.failed:
            yield from self._send(event, text[:1000], target or "", run)

    def _is_new_request(self, message: Message, run: Run) -> bool:
        relayed = any(sender != run.session and text in message.text[:4000] for sender, text in self._sent)
        return not (relayed or is_from_agent(run))

    def _send(self, step: Step, text: str, target: str, run: Run) -> Iterator[Finding]:
        self._sent.append((run.session, text))
        key = (run.session, step.tool, target)
        thread = self._threads.pop(key, None)
        words, facts = topics(text), specifics(text)
        if thread is None or not facts <= thread.facts:
            thread = _Thread(step, text)
        self._threads[key] = thread
        forget_oldest(self._threads, MOST_TARGETS)
        is_copy = self._says_nothing_new(thread, text, words)
        if not is_copy and thread.count < 2:
            thread.first, thread.text, thread.trail, thread.count = step, text, Trail(), 0
        if is_copy or not thread.count:
            thread.count += 1
            thread.trail.add(*step.events)
        if len(thread.words) < MOST_WORDS:
            thread.words |= words
            thread.facts |= facts
        thread.previous, thread.work_done = text, self._work_done
        if is_copy and thread.count >= 3:
            yield self._finding(thread, step, target, run)

    def _says_nothing_new(self, thread: _Thread, text: str, words: set[str]) -> bool:
        new = words - thread.words
        if not new:
            return bool(words) or text == thread.previous
        now, before = text.split(), thread.previous.split()
        fills_a_slot = len(now) == len(before) and sum(a != b for a, b in zip(now, before, strict=True)) == 1
        return thread.work_done == self._work_done and not fills_a_slot and len(new) <= len(words) / 2

    def _finding(self, thread: _Thread, latest: Step, target: str, run: Run) -> Finding:
        where = f"`{excerpt(target, 60)}`" if target else "the same place"
        between_agents = latest.arguments.first(("sessionkey", "agentid"))
        narrow = run.profile.fix("peer_limit") if between_agents else ""
        return Finding(
            key=thread.first.call.id,
            mode="infinite_tool_loop",
            severity="high" if thread.count >= self.copies else "medium",
            summary=f"`{latest.tool}` sent {thread.count:,} messages to {where} that say the same thing "
            f'("{excerpt(thread.text, 60)}").',
            evidence=thread.trail,
            chain=[
                Cause(thread.first.call, f'The agent sent "{excerpt(thread.text, 60)}" to {where}.'),
                Cause(thread.first.output, "The message went through."),
                Cause(latest.call, f"The agent went on sending it, {thread.count:,} times in all."),
            ],
            waste=Waste(start=thread.first.output, end=latest.output),
            tool=latest.tool,
            fix=f"Tell the agent that one `{latest.tool}` call delivers the message, and to end its turn "
            f"after it. {loop_limit(run)} {narrow}".strip(),
        )


def _is_all_it_takes(step: Step) -> bool:
    """A message or a note with no target goes to the one place that the tool has."""
    names = step.arguments.named.keys()
    return "message" in names or (len(names) == 1 and not names.isdisjoint(("memory", "note")))
