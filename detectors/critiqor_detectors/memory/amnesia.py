import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Event,
    Finding,
    Message,
    Run,
    TokenUsage,
    Trail,
    excerpt,
)
from critiqor_detectors.signs.forgetting import COMPLAINT, LOST, NO_RECORD, PUZZLED
from critiqor_detectors.signs.turns import is_answer
from critiqor_detectors.signs.words import coverage, plain, sentences, terms

_ASKS = re.compile(
    r"\b(?:what|which|where|who|when|remind me|tell me|(?:could|can) you (?:give|share|provide))\b"
)
_STATES = re.compile(r"\b(?:is|are|use|always|never|must|called|named)\b|[:=]")
SMALLEST_SILENT_CUT = 20_000
LONGEST_SUMMARY = 40_000


@dataclass
class Amnesia(Detector):
    """After a compaction, the agent no longer knows what it was told.

    Why it matters: rules and facts that the user gave are silently dropped, so the user explains again or
    the agent acts without them.

    Example: the user names the staging host, the history is compacted, and the agent asks "What is the
    staging host?"

    Not this: a question about something that was never said, a fresh start that the user asked for, or a
    broken rule that the summary still holds.

    Fix: keep lasting facts in a file that is loaded again after compaction.
    """

    turns: int = 8
    """How many user messages after a compaction it can still be blamed."""

    _said: Trail = field(default_factory=lambda: Trail(keep=30), init=False)
    _facts: list[tuple[Message, str, frozenset[str]]] | None = field(default=None, init=False)
    _compaction: Event | None = field(default=None, init=False)
    _turns_since: int = field(default=0, init=False)
    _usage: TokenUsage | None = field(default=None, init=False)
    _question: Message | None = field(default=None, init=False)
    _signs: list[Cause] = field(default_factory=list, init=False)

    def observe(self, event: ContextEvent | Message | TokenUsage, run: Run) -> Iterator[Finding]:
        if type(event) is TokenUsage:
            before, self._usage = self._usage, event
            if before and _was_cut(before, event):
                self._start_watching(event)
        elif type(event) is ContextEvent:
            if event.action == "compaction":
                self._start_watching(event)
                self._usage = None
            elif event.action == "reset":
                self._said, self._compaction, self._usage = Trail(keep=30), None, None
        elif type(event) is Message:
            yield from self._hear(event, run)

    def _start_watching(self, compaction: Event) -> None:
        self._compaction = compaction if self._said else None
        self._facts, self._question, self._signs, self._turns_since = None, None, [], 0

    def _hear(self, message: Message, run: Run) -> Iterator[Finding]:
        from_person = run.profile.is_from_person(message)
        if from_person:
            self._said.add(message)
            self._turns_since += 1
            if message.text.startswith(("/new", "/reset", "/clear")):
                self._said, self._compaction = Trail(keep=30), None
        if self._compaction is None or self._turns_since > self.turns:
            return
        if not (from_person or is_answer(message)):
            return
        signs = self._user_signs(message) if from_person else self._agent_signs(message)
        if signs:
            self._signs = [*self._signs, *signs][:12]
            yield self._finding(self._compaction, signs[-1], run)

    def _earlier_facts(self) -> list[tuple[Message, str, frozenset[str]]]:
        if self._facts is None:
            self._facts = [
                (message, sentence, terms(sentence))
                for message in self._said
                if isinstance(message, Message) and self._compaction and message.seq < self._compaction.seq
                for sentence in sentences(message.text)[:20]
                if not sentence.endswith("?")
            ]
        return self._facts

    def _agent_signs(self, reply: Message) -> list[Cause]:
        text = plain(reply.text)
        self._question = reply if "?" in text[-300:] or "？" in text[-300:] else None
        if PUZZLED.search(text[:400]):
            self._question = reply
        if not ("?" in text or LOST.may_be_in(text) or NO_RECORD.may_be_in(text)):
            return []
        for sentence in sentences(text):
            if LOST.search(sentence):
                return [Cause(reply, f'The agent said "{excerpt(sentence, 120)}"')]
            denies = NO_RECORD.search(sentence)
            if not (denies or (sentence.endswith("?") and _ASKS.search(sentence))):
                continue
            wanted = terms(sentence[denies.end() :] if denies else sentence)
            for message, fact, known in self._earlier_facts():
                answered = coverage(wanted, known) >= (0.6 if denies else 1) and known - wanted
                if answered and (denies or (len(wanted) >= 2 and _STATES.search(fact))):
                    return [_told(message, fact), Cause(reply, f'The agent said "{excerpt(sentence, 120)}"')]
        return []

    def _user_signs(self, message: Message) -> list[Cause]:
        complains = COMPLAINT.search(plain(message.text))
        question, self._question = self._question, None
        if not (complains or question or self._signs):
            return []
        repeated = Cause(message, f'The user had to say it again: "{excerpt(message.text)}"')
        said = terms(message.text)
        if question and not self._signs and (asked := self._asked_again(question, said)):
            return [*asked, repeated]
        if not (complains or self._signs):
            return []
        for earlier, fact, known in self._earlier_facts():
            if len(known & said) >= 2 and (complains or coverage(known, said) >= 0.7):
                # A rule that is in the summary, and was broken all the same, was not lost.
                kept = not (question or self._signs) and known & said <= self._summary()
                return [] if kept else [_told(earlier, fact), repeated]
        return [repeated] if complains and (question or self._signs) else []

    def _asked_again(self, question: Message, answer: frozenset[str]) -> list[Cause]:
        """The question and its answer together spell out a fact that the summary left out."""
        sentence = next((part for part in reversed(sentences(question.text)) if part.endswith("?")), "")
        wanted = terms(sentence) if _ASKS.search(sentence) else frozenset()
        for message, fact, known in self._earlier_facts():
            given = known & answer - wanted
            if coverage(wanted, known) > 0.5 and len(given) >= 2 and not given <= self._summary():
                return [_told(message, fact), Cause(question, f'The agent asked "{excerpt(sentence, 120)}"')]
        return []

    def _summary(self) -> frozenset[str]:
        summary = self._compaction.summary if isinstance(self._compaction, ContextEvent) else None
        return terms(summary or "", LONGEST_SUMMARY)

    def _finding(self, compaction: Event, latest: Cause, run: Run) -> Finding:
        later = {sign.event.seq: sign for sign in self._signs if sign.event.seq > compaction.seq}
        roles = {sign.event.role for sign in later.values() if isinstance(sign.event, Message)}
        return Finding(
            key=compaction.id,
            mode="memory_degradation",
            severity="high" if len(roles) > 1 else "medium",
            certainty=0.9 if len(roles) > 1 else 0.7,
            summary=f"The agent lost what it had been told when its history was shortened. {latest.text}",
            evidence=[compaction, *(sign.event for sign in self._signs)],
            chain=[Cause(compaction, "The history was shortened."), *later.values()],
            fix=run.profile.fix(
                "amnesia",
                (
                    "Keep the user's rules and facts outside the summarised history, in the system prompt "
                    "or a memory that is loaded again."
                ),
            ),
        )


def _told(message: Message, fact: str) -> Cause:
    return Cause(message, f'The user said "{excerpt(fact)}"')


def _was_cut(before: TokenUsage, after: TokenUsage) -> bool:
    """The only trace of a compaction in a source that does not record them."""
    was = before.prompt_tokens
    return was > SMALLEST_SILENT_CUT and 0 < after.prompt_tokens < was / 2 and before.model == after.model
