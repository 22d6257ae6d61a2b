"""Answers the questions of one run. Like the engine, it has no clock and does no I/O."""

from collections import defaultdict
from collections.abc import Sequence

from critiqor.analysis.board import FindingUpdate, OpenFinding
from critiqor.analysis.engine import Engine
from critiqor.events import Event, StateTransition
from critiqor.guard.conversation import Conversation
from critiqor.guard.decision import Decision, quoted, worded
from critiqor.guard.loops import LEAST_CERTAINTY, Loops, latest_of
from critiqor.hooks import Question


class Referee:
    """`follow` all that the engine is fed, the records of its own decisions included."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.loops = Loops(self._is_silenced)
        self._conversations: defaultdict[str, Conversation] = defaultdict(Conversation)
        self._challenges: dict[str, OpenFinding] = {}
        self._is_near_budget = False

    def follow(self, events: Sequence[Event], updates: Sequence[FindingUpdate]) -> None:
        self.loops.follow(events, updates)
        for event in events:
            self._conversations[event.session].follow(event)
            self._is_near_budget |= type(event) is StateTransition and event.state == "budget_warning"
        for update in updates:
            if update.change != "withdrawn" and update.entry.finding.challenge:
                self._challenges[update.entry.id] = update.entry
            else:
                self._challenges.pop(update.entry.id, None)

    def lacks_evidence(self, question: Question) -> bool:
        """Whether the answer could turn on something that the agent has done and not yet written down."""
        wanted, conversation = self.engine.settings.guard, self._conversations[question.session]
        if wanted.mode == "off":
            return False
        if question.call:
            is_close = self._is_near_budget or conversation.repeats(question.call)
            return is_close and conversation.awaits_result
        return (
            wanted.send_back and bool(question.reply.strip()) and not conversation.has_reply(question.reply)
        )

    def decide(self, question: Question, now: float, *, has_orders: bool = False) -> Decision | None:
        """None lets the agent go on. An asker that `has_orders` about loops needs no answer about them."""
        wanted, conversation = self.engine.settings.guard, self._conversations[question.session]
        if call := question.call:
            decision = (
                self.loops.before_call(question.session, call, now)
                if wanted.loops and not has_orders
                else None
            )
            if decision is None or wanted.mode == "dry-run":
                conversation.let_through(call)
            return decision
        if question.moment == "finish" and wanted.send_back and not self.loops.has_ended(question.session):
            return self._send_back(conversation) if conversation.has_reply(question.reply) else None
        return None

    def _send_back(self, conversation: Conversation) -> Decision | None:
        faults = {
            entry.detector: entry
            for entry in self._challenges.values()
            if any(event is conversation.reply for event in entry.finding.evidence)
            and entry.finding.certainty >= LEAST_CERTAINTY
            and entry.detector not in conversation.raised
            and not self._is_silenced(entry)
        }
        if not faults:
            return None
        conversation.raised.update(faults)
        challenges = [entry.finding.challenge or "" for entry in faults.values()]
        first = next(iter(faults.values()))
        details = {"finding": first.id, "faults": list(faults), "summary": quoted(first.finding.summary)}
        return Decision("send_back", worded("This is not finished yet.", *challenges), details)

    def _is_silenced(self, entry: OpenFinding) -> bool:
        facts = entry.detector, entry.finding.tool, latest_of(entry.finding).agent
        return any(rule.matches(*facts) for rule in self.engine.settings.silence)
