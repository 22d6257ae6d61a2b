import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Finding,
    Message,
    Run,
    Severity,
    Step,
    ToolCallEvent,
    Withdrawal,
    excerpt,
)
from critiqor_detectors.signs.bounds import forget_oldest
from critiqor_detectors.signs.claims import assertions, topics
from critiqor_detectors.signs.progress import is_pause, only_looks_up
from critiqor_detectors.signs.rare import Rare
from critiqor_detectors.signs.requests import gives_go_ahead, is_scheduled, request_text
from critiqor_detectors.signs.turns import is_from_person

MOST_SESSIONS = 1000

_OUTWARD = (
    "sent|e-?mailed|posted|published|saved|deleted|deployed|pushed|committed|merged|uploaded|installed|paid"
    "|scheduled|booked|cancell?ed|refunded|submitted|restarted|transferred|forwarded|notified|backed up"
)
_EDITS = "created|updated|added|written|wrote|removed|changed|modified|processed|set"
_THINGS = (
    r"(?:file|ticket|issue|event|calendar|reminder|record|database|memory|order|reservation|booking"
    r"|account|job|\w+\.[a-z]{2,4})\b"
)
_ADVERBS = r"(?:(?:just|now|also|successfully|gone ahead and) ){0,2}"
_DONE_IT = rf"(?:\bi(?:'ve| have)? |^\W{{0,4}}(?:done\W{{1,4}})?){_ADVERBS}"
_BEEN = rf"\b(?:has|have) {_ADVERBS}been {_ADVERBS}"
_HEADLINE = r"^\W{0,4}(?:the |your )?\w+ (?:was )?(?=\w+(?: successfully| to \S+)?\W{0,3}$)"
_CLAIM = Rare(
    rf"(?m)(?:{_DONE_IT}|{_BEEN}|\bwas successfully |{_HEADLINE})"
    rf"(?P<verb>{_OUTWARD})\b(?! (?:by|on|in \d))"
    rf"|{_DONE_IT}(?P<edit>{_EDITS}) (?:\S{{1,60}} ){{0,5}}?\S{{0,60}}?{_THINGS}"
    rf"|(?:\b{_THINGS} {_BEEN}|^\W{{0,4}}{_THINGS} )(?P<passive>{_EDITS}|scheduled)\b"
    rf"|\bi(?:'ve| have)? {_ADVERBS}(?P<run>ran|run|executed) (?:the|all|your) "
)
_RECAP = re.compile(
    r"\b(?:already|earlier|previous\w*|yesterday|ago|before|last \w+|this morning|above|below|recap"
    r"|summary|so far|here)\b"
)
_ABOUT_THE_PAST = re.compile(
    r"(?:^|[.!?,] )(?:so |and )?(?:did|have|has|was|were|is|what|when|where|why)\b|\brecap"
    r"|\bthank\w* (?:you )?for"
)
_WANTS_TEXT = re.compile(
    r"\b(?:example|sample|draft|template|pretend|role.?play|translate|rewrite|rephrase|proofread|story"
    r"|(?:write|compose) (?:me )?an? (?:\w+ )?(?:note|letter|e-?mail|message|reply|post|poem)|show me"
    r"|how (?:do|to|would)|look like)\b(?![.@/]\w)"
)
_PRINTED_CALL = Rare(
    r"<(?:\|?tool_calls?\|?|function_calls?|tool_use)>|<function=|<invoke name=|\[TOOL_CALLS?\]"
    r"|\[Tool [Cc]all:|\bto=functions\."
    r"|\{\s{0,9}\"(?:name|tool|tool_name)\":\s?\"[\w.-]{1,60}\",\s{0,9}\"(?:arguments|parameters|args"
    r"|input)\":"
)
_KEYWORDS = re.compile(r"[\w@.'-]{1,40}(?: [\w@.'-]{1,40}){0,3}")
_HITS = re.compile(r'^\[\s{0,9}\{|"(?:results|hits|matches)": ?\[')
_REQUESTED_AS = {"added": "add", "wrote": "write", "ran": "run", "paid": "pay", "e-mailed": "email"}


@dataclass(slots=True)
class _Session:
    acting_calls: int = 0
    """In this turn, by this agent or its sub-agents."""
    acted_before: bool = False
    last_reply: str = ""
    open_finding: str | None = None


@dataclass
class UnbackedClaim(Detector):
    """The reply says that something was sent, saved or run, and no call in the turn could have done it.

    Why it matters: nothing happened, and the user believes that it did. Models with weak tool calling also
    print the call as text, which no runtime executes.

    Example: asked to email a report, the agent replies "I've sent it" without calling any tool.

    Not this: a recap of earlier work, a draft or a plan, or an example that the user asked for.

    Fix: check that the tool is on offer and allowed, and use a model with dependable tool calling.
    """

    scope = "run"

    _sessions: dict[str, _Session] = field(default_factory=dict, init=False)
    _sees_calls: bool = field(default=False, init=False)

    def observe(
        self, event: ToolCallEvent | Step | Message | ContextEvent, run: Run
    ) -> Iterator[Finding | Withdrawal]:
        session = self._sessions.get(run.session)
        if session is None:
            # Once old sessions are being forgotten, this may be one of them, with a past to recap.
            session = self._sessions[run.session] = _Session(
                acted_before=len(self._sessions) >= MOST_SESSIONS
            )
            forget_oldest(self._sessions, MOST_SESSIONS)
        if isinstance(event, Step):
            session.acting_calls += _correction(event)
        elif isinstance(event, ToolCallEvent):
            session.acting_calls += 1
            self._sees_calls = True
            if run.parent in self._sessions:
                self._sessions[run.parent].acting_calls += 1
            if session.open_finding:
                yield Withdrawal(session.open_finding)  # the words only ran ahead of the call
                session.open_finding = None
        elif isinstance(event, ContextEvent):
            self._sees_calls = self._sees_calls or bool(event.tools)
        else:
            yield from self._hear(event, session, run)

    def _hear(self, message: Message, session: _Session, run: Run) -> Iterator[Finding]:
        if message.role == "user":
            session.acted_before = session.acted_before or session.acting_calls > 0
            session.acting_calls, session.open_finding = 0, None
        elif message.role == "assistant" and message.final:
            was_asked = run.request and (is_from_person(run.request) or is_scheduled(run))
            if run.request and was_asked and (finding := self._judge(message, run.request, session, run)):
                session.open_finding = finding.key
                yield finding
            session.last_reply = message.text[:2000]

    def _judge(self, reply: Message, request: Message, session: _Session, run: Run) -> Finding | None:
        text = reply.text[:4000]
        printed = _PRINTED_CALL.search(text)
        if not printed and session.acting_calls > 0:
            return None
        asked = request_text(run)
        if _WANTS_TEXT.search(asked[:400]):
            return None
        if printed:
            is_explained = "`" in text[: printed.start()] and (len(text) > 400 or session.acting_calls > 0)
            if is_explained or "json" in asked or "tool call" in asked:
                return None
            said = f"prints a tool call as text ({excerpt(text[printed.start() :], 60)}), so it was never run"
            return _finding(request, reply, said, "high", run)
        for sentence in assertions(text, _CLAIM):
            if severity := self._severity(sentence.lower(), asked, session, run):
                said = f'says "{excerpt(sentence)}", but the turn holds no call that could have done it'
                return _finding(request, reply, said, severity, run)
        return None

    def _severity(self, sentence: str, asked: str, session: _Session, run: Run) -> Severity | None:
        found = _CLAIM.search(sentence)
        if found is None or _RECAP.search(sentence):
            return None
        verb = found["verb"] or found["edit"] or found["passive"] or found["run"]
        stem = topics(_REQUESTED_AS.get(verb, verb))
        if verb == "sent" and re.search(
            r"\b(?:e-?mail|text|message|tell(?! me)|notify|forward) ", asked[:40]
        ):
            stem = topics(asked[:600])
        elif "remind me" in asked and "reminder" in sentence:
            stem = topics("remind")
        ordered = bool(stem & topics(asked[:600])) and not _ABOUT_THE_PAST.search(asked[:600])
        agreed = gives_go_ahead(asked)
        told_before = any(verb in earlier.lower() for earlier in assertions(session.last_reply, _CLAIM))
        if session.acted_before:
            if not (ordered or agreed) or (told_before and not (ordered and found["verb"])):
                return None
            return "high" if ordered and not agreed and not told_before else "medium"
        if found["edit"] and "```" in asked:
            return None  # the text to edit came in the request, and goes back in the reply
        sees_calls = self._sees_calls or run.framework in ("openclaw", "claude-code")
        if ordered or agreed:
            return "high" if sees_calls or found["verb"] else "medium"
        speaks_for_itself = found[0].startswith(("i ", "i'")) and not _ABOUT_THE_PAST.search(asked[:600])
        return "medium" if speaks_for_itself and (found["verb"] or sees_calls) else None


def _correction(step: Step) -> int:
    """What the result adds to the count of calls that could have done something."""
    if step.call.seq == step.output.seq:
        return 1  # the call itself was not captured
    # A call that only names a path may also delete or upload it, but then it has little to say.
    only_reads = step.arguments.only_displays and (step.arguments.command or len(step.output.text) > 200)
    return -1 if only_reads or is_pause(step) or _only_searched(step) else 0


def _only_searched(step: Step) -> bool:
    """A few words in and a list of hits out. A longer query may be an order to another agent, or code."""
    query = step.arguments.first(("query", "q")) or ""
    is_keywords = _KEYWORDS.fullmatch(query) is not None and only_looks_up(step)
    return is_keywords and _HITS.search(step.output.text[:300]) is not None


def _finding(request: Message, reply: Message, said: str, severity: Severity, run: Run) -> Finding:
    allowed = " (`tools.profile`, `tools.deny`)" if run.framework == "openclaw" else ""
    model = f" than {run.usage.model}" if run.usage and run.usage.model else ""
    return Finding(
        key=reply.id,
        mode="ignoring_tool_outputs",
        severity=severity,
        certainty=0.9 if severity == "high" else 0.7,
        summary=f"The reply {said}.",
        evidence=[request, reply],
        chain=[Cause(reply, f'Asked "{excerpt(request.text, 60)}", the agent gave a reply that {said}.')],
        fix=f"Treat it as not done. Check that the agent has a tool for it and may use it{allowed}; if so, "
        f"use a model with more dependable tool calling{model}.",
    )
