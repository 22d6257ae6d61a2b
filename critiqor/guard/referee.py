"""Answers the questions of one run. Like the engine, it has no clock and does no I/O."""

from collections import defaultdict
from collections.abc import Sequence

from critiqor.analysis.board import FindingUpdate, OpenFinding
from critiqor.analysis.engine import Engine
from critiqor.events import Event, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor.facts import Step
from critiqor.guard.conversation import LOSS, Conversation
from critiqor.guard.decision import Decision, quoted, worded
from critiqor.guard.loops import LEAST_CERTAINTY, Loops, latest_of
from critiqor.guard.rehearsal import rehearse
from critiqor.hooks import Question
from critiqor.masking import protect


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
        if call := question.call:
            return conversation.awaits_result and (
                self._is_near_budget or conversation.repeats(call) or self._destroys(question.session, call)
            )
        if not (wanted.send_back and question.reply.strip()):
            return False
        return (
            not conversation.has_reply(question.reply) if question.is_logged else conversation.awaits_result
        )

    def decide(self, question: Question, now: float, *, has_orders: bool = False) -> Decision | None:
        """None lets the agent go on. An asker that `has_orders` about loops needs no answer about them."""
        wanted, session = self.engine.settings.guard, question.session
        if call := question.call:
            decision = self.loops.before_call(session, call, now) if wanted.loops and not has_orders else None
            decision = decision or (self._hold(question, call) if wanted.irreversible else None)
            if decision is None or wanted.mode == "dry-run":
                self._conversations[session].let_through(call)
            return decision
        if question.moment == "turn":  # its request may reach the log only after its first call
            self.loops.forget(session)
        if question.moment == "finish" and wanted.send_back and not self.loops.has_ended(session):
            return self._send_back(question)
        return None

    def _destroys(self, session: str, call: ToolCallEvent) -> bool:
        run = self.engine.run_of(session)
        actions = Step(call, ToolOutputEvent(), run.profile).actions if run else ()
        return any(action.kind in ("revert", "delete") for action in actions)

    def _hold(self, question: Question, call: ToolCallEvent) -> Decision | None:
        run = self.engine.run_of(question.session) or self.engine.run_of(question.parent or "")
        if not (run and (loss := run.workspace.loss(protect(call)))):
            return None
        what, raised = quoted(loss.what), self._conversations[question.session].raised
        if not raised.isdisjoint([what, LOSS + what]):
            return None
        # The user is asked again in a later turn. An agent that was refused has been told for good.
        raised.add(fault := what if question.can_ask else LOSS + what)
        details = {"faults": [fault], "asked": question.can_ask}
        grounds = f'It would destroy "{what}", which the agent did not make and was not asked to drop.'
        if question.can_ask:
            return Decision("ask", worded(f"This call cannot be undone. {grounds}"), details)
        advice = (
            "Save that work first, or ask the user. If you are sure, make the call again, and it will run."
        )
        return Decision(
            "refuse", worded("Critiqor refused this call, once.", grounds, advice=advice), details
        )

    def _send_back(self, question: Question) -> Decision | None:
        conversation = self._conversations[question.session]
        faults = {
            entry.detector: entry
            for entry in self._findings_on(question, conversation)
            if entry.finding.challenge
            and entry.finding.certainty >= LEAST_CERTAINTY
            and entry.detector not in conversation.raised
            and not self._is_silenced(entry)
        }
        if not faults:
            return None
        conversation.raised.update(faults)
        first = next(iter(faults.values()))
        details: dict[str, object] = {
            "finding": first.id,
            "faults": list(faults),
            "summary": quoted(first.finding.summary),
        }
        details["reply_follows"] = not question.is_logged
        challenges = [entry.finding.challenge or "" for entry in faults.values()]
        return Decision("send_back", worded("This is not finished yet.", *challenges), details)

    def _findings_on(self, question: Question, conversation: Conversation) -> list[OpenFinding]:
        if not question.is_logged:
            return rehearse(self.engine, question.session, question.reply)
        if not conversation.has_reply(question.reply):
            return []
        return [
            e for e in self._challenges.values() if any(c is conversation.reply for c in e.finding.evidence)
        ]

    def _is_silenced(self, entry: OpenFinding) -> bool:
        facts = entry.detector, entry.finding.tool, latest_of(entry.finding).agent
        return any(rule.matches(*facts) for rule in self.engine.settings.silence)
