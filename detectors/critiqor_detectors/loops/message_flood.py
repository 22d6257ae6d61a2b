from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Prose,
    Recent,
    Run,
    Series,
    Step,
    code,
    excerpt,
)
from critiqor_detectors.loops.limits import PEERS, loop_limit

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

    copies: Series[Step] = field(default_factory=Series)
    words: set[str] = field(default_factory=set)
    facts: set[str] = field(default_factory=set)
    previous: str = ""
    work_done: int = 0

    def is_old_news(self, said: Prose, work_done: int) -> bool:
        new = said.stems - self.words
        if not new:
            return bool(said.stems) or said.text == self.previous
        now, before = said.text.split(), self.previous.split()
        fills_a_slot = len(now) == len(before) and sum(a != b for a, b in zip(now, before, strict=True)) == 1
        return self.work_done == work_done and not fills_a_slot and len(new) <= len(said.stems) / 2


@dataclass
class MessageFlood(Detector):
    """The same message, or a rewording of it, goes to one target again and again.

    Why it matters: real people get every copy, and two agents can keep each other going for ever. Each send
    returns a fresh message id, so the results look new.

    Example: "The report is ready" goes to one channel six times in slightly different words.

    Not this: one notice to many recipients, updates that carry new facts, or one reminder for each request or
    scheduled run.

    Fix: tell the agent that a send which returns an id has arrived.

    Instruction: A send that returns without an error has arrived. Do not send it again, in the same or in
    other words.
    """

    scope = "run"

    copies: int = 5
    """Copies that make it high severity. Three make a finding."""

    _threads: Recent[tuple[str, str, str], _Thread] = field(
        default_factory=lambda: Recent(MOST_TARGETS), init=False
    )
    _sent: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=8), init=False)
    _work_done: int = field(default=0, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        if isinstance(event, Message):
            if self._threads and event.role == "user" and self._is_new_request(event, run):
                for key in [key for key in self._threads if key[0] == run.session]:
                    del self._threads[key]
            return
        arguments = event.arguments
        text = None if arguments.path or arguments.command else arguments.first(_TEXTS)
        target = text and ", ".join(value for name, value in arguments.values if name in _TARGETS)
        # A message or a note with no target goes to the one place that the tool has.
        if not (
            text and (target or "message" in arguments.named or arguments.named.keys() <= {"memory", "note"})
        ):
            self._work_done += bool(self._threads) and not event.is_pause
        elif not event.failed:
            yield from self._send(event, Prose(text[:1000]), target or "", run)

    def _is_new_request(self, message: Message, run: Run) -> bool:
        relayed = any(sender != run.session and text in message.text[:4000] for sender, text in self._sent)
        return not (relayed or run.trigger in PEERS)

    def _send(self, step: Step, said: Prose, target: str, run: Run) -> Iterator[Finding]:
        self._sent.append((run.session, said.text))
        key = (run.session, step.tool, target)
        thread = self._threads.get(key)
        thread = self._threads[key] = thread if thread and said.specifics <= thread.facts else _Thread()
        is_copy = thread.is_old_news(said, self._work_done)
        if not is_copy and thread.copies.count == 1:
            thread.copies.clear()
        if is_copy or not thread.copies:
            thread.copies.add(step)
        if len(thread.words) < MOST_WORDS:
            thread.words |= said.stems
            thread.facts |= said.specifics
        thread.previous, thread.work_done = said.text, self._work_done
        if is_copy and thread.copies.count >= 3:
            yield self._finding(thread.copies, code(excerpt(target, 60)) if target else "the same place", run)

    def _finding(self, copies: Series[Step], where: str, run: Run) -> Finding:
        first, text = copies.first, excerpt(copies.first.arguments.first(_TEXTS) or "", 60)
        narrow = run.profile.fix("peer_limit") if first.arguments.first(("sessionkey", "agentid")) else ""
        return Finding(
            key=copies.key,
            mode="infinite_tool_loop",
            severity="high" if copies.count >= self.copies else "medium",
            summary=f"`{first.tool}` sent {copies.count:,} messages to {where} that say the same thing "
            f'("{text}").',
            evidence=copies.events,
            chain=[
                Cause(first.call, f'The agent sent "{text}" to {where}.'),
                Cause(first.output, "The message went through."),
                Cause(copies.latest.call, f"The agent went on sending it, {copies.count:,} times in all."),
            ],
            waste=copies.waste,
            tool=first.tool,
            fix=f"Tell the agent that one `{first.tool}` call delivers the message, and to end its turn "
            f"after it. {loop_limit(run)} {narrow}".strip(),
        )
