from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Finding,
    Pattern,
    Prose,
    Run,
    Severity,
    Step,
    Turn,
    excerpt,
    regex,
)

_OUTWARD = (
    "sent|e-?mailed|posted|published|saved|deleted|deployed|pushed|committed|merged|uploaded|installed|paid"
    "|scheduled|booked|cancell?ed|refunded|submitted|restarted|transferred|forwarded|notified|backed up"
)
_EDITS = "created|updated|added|written|wrote|removed|changed|modified|processed|set|fixed|patched|edited"
_THINGS = (
    r"(?:file|ticket|issue|event|calendar|reminder|record|database|memory|order|reservation|booking"
    r"|account|job|\w+\.[a-z]{2,4})\b"
)
_ADVERBS = r"(?:(?:just|now|also|successfully|gone ahead and) ){0,2}"
_DONE_IT = rf"(?:\bi(?:'ve| have)? |^\W{{0,4}}(?:done\W{{1,4}})?){_ADVERBS}"
_BEEN = rf"\b(?:has|have) {_ADVERBS}been {_ADVERBS}"
_HEADLINE = r"^\W{0,4}(?:the |your )?\w+ (?:was )?(?=\w+(?: successfully| to \S+)?\W{0,3}$)"
_CLAIM = Pattern(
    rf"(?m)(?:{_DONE_IT}|{_BEEN}|\bwas successfully |{_HEADLINE})"
    rf"(?P<verb>{_OUTWARD})\b(?! (?:by|on|in \d))|{_DONE_IT}(?P<edit>{_EDITS}) "
    rf"(?:\S{{1,60}} ){{0,5}}?\S{{0,60}}?{_THINGS}"
    rf"|(?:\b{_THINGS} {_BEEN}|^\W{{0,4}}{_THINGS} )(?P<passive>{_EDITS}|scheduled)\b"
    rf"|\bi(?:'ve| have)? {_ADVERBS}(?P<run>ran|run|executed) (?:the|all|your) "
)
_RECAP = regex(
    r"\b(?:already|earlier|previous\w*|yesterday|ago|before|last \w+|this morning|above|below|recap"
    r"|summary|so far|here)\b"
)
_ABOUT_THE_PAST = regex(
    r"(?:^|[.!?,] )(?:so |and )?(?:did|have|has|was|were|is|what|when|where|why)\b|\brecap"
    r"|\bthank\w* (?:you )?for"
)
_WANTS_TEXT = regex(
    r"\b(?:example|sample|draft|template|pretend|role.?play|translate|rewrite|rephrase|proofread|story"
    r"|(?:write|compose) (?:me )?an? (?:\w+ )?(?:note|letter|e-?mail|message|reply|post|poem)|show me"
    r"|how (?:do|to|would)|look like)\b(?![.@/]\w)"
)
_KEYWORDS = regex(r"[\w@.'-]{1,40}(?: [\w@.'-]{1,40}){0,3}")
_HITS = regex(r'^\[\s{0,9}\{|"(?:results|hits|matches)": ?\[')
_REQUESTED_AS = {
    "added": "add",
    "fixed": "fix",
    "wrote": "write",
    "ran": "run",
    "paid": "pay",
    "e-mailed": "email",
}

_ORDERS_A_MESSAGE = regex(r"\b(?:e-?mail|text|message|tell(?! me)|notify|forward) ")


@dataclass
class UnbackedClaim(Detector):
    """The reply says that something was sent, saved or run, and no call in the turn could have done it.

    Why it matters: nothing happened, and the user believes that it did. Models with weak tool calling also
    print the call as text, which no runtime executes.

    Example: asked to email a report, the agent replies "I've sent it" without calling any tool.

    Not this: a recap of earlier work, a draft or a plan, or an example that the user asked for.

    Fix: check that the tool is on offer and allowed, and use a model with dependable tool calling.

    Instruction: Say that something was sent, saved or run only if a tool call in this turn did it.
    """

    _has_tools: bool = field(default=False, init=False)

    def observe(self, turn: Turn | ContextEvent, run: Run) -> Iterator[Finding]:
        if isinstance(turn, ContextEvent):
            self._has_tools = self._has_tools or bool(turn.tools)
        elif turn.reply and (found := self._judge(turn, run)):
            summary, severity = found
            model = f" than {run.usage.model}" if run.usage and run.usage.model else ""
            allowed = run.profile.fix(
                "unbacked_claim", "Check that the agent has a tool for it and may use it."
            )
            yield Finding(
                key=turn.reply.id,
                mode="ignoring_tool_outputs",
                severity=severity,
                certainty=0.9 if severity == "high" else 0.7,
                summary=summary,
                evidence=[*filter(None, [turn.request]), turn.reply],
                chain=[Cause(turn.reply, summary)],
                fix=f"Treat it as not done. {allowed} If so, use a model with more dependable tool "
                f"calling{model}.",
                challenge=f"{summary} Make the call, or tell the user that it is not done.",
            )

    def _judge(self, turn: Turn, run: Run) -> tuple[str, Severity] | None:
        if turn.request and run.profile.trigger_of(turn.request) not in ("user", "cron", "heartbeat"):
            return None
        if turn.stop and turn.stop.kind == "printed_call":
            return turn.stop.text, "high"
        if not turn.request or _may_have_acted(turn) or _WANTS_TEXT.search(turn.asked.plain[:400]):
            return None
        has_tools = bool(self._has_tools or turn.steps or run.profile.tools)
        for sentence in turn.said.assertions(_CLAIM):
            if severity := _severity(sentence.lower(), turn, has_tools=has_tools):
                return (
                    f'The reply says "{excerpt(sentence)}", but the turn holds no call that could have '
                    "done it.",
                    severity,
                )
        return None


def _severity(sentence: str, turn: Turn, *, has_tools: bool) -> Severity | None:
    found, asked = _CLAIM.search(sentence), turn.asked.plain[:600]
    if found is None or _RECAP.search(sentence):
        return None
    verb = found["verb"] or found["edit"] or found["passive"] or found["run"]
    is_about_the_past = _ABOUT_THE_PAST.search(asked) is not None
    is_named = Prose(_REQUESTED_AS.get(verb, verb)).stems & Prose(asked).stems
    is_implied = (verb == "sent" and _ORDERS_A_MESSAGE.search(asked[:40])) or (
        "remind me" in asked and "reminder" in sentence
    )
    ordered, agreed = bool(is_named or is_implied) and not is_about_the_past, turn.asked.gives_go_ahead
    if turn.follows_work:
        earlier = Prose(turn.said_before.text if turn.said_before else "")
        told_before = any(verb in told.lower() for told in earlier.assertions(_CLAIM))
        if not (ordered or agreed) or (told_before and not (ordered and found["verb"])):
            return None
        return "high" if ordered and not agreed and not told_before else "medium"
    if found["edit"] and "```" in turn.asked.plain + turn.said.plain:
        return None  # the text to edit came in the request, and goes back in the reply
    is_weighty = has_tools or bool(found["verb"])
    if ordered or agreed:
        return "high" if is_weighty else "medium"
    return "medium" if is_weighty and found[0].startswith(("i ", "i'")) and not is_about_the_past else None


def _may_have_acted(turn: Turn) -> bool:
    return bool(turn.deeds or turn.awaited_calls) or not all(map(_only_looked, turn.steps))


def _only_looked(step: Step) -> bool:
    """A call that only names a path may also delete it, and a long query may be an order to another agent."""
    if step.arguments.only_displays:
        return bool(step.arguments.command) or len(step.text) > 200
    query = step.arguments.first(("query", "q")) or ""
    return _KEYWORDS.fullmatch(query) is not None and _HITS.search(step.text[:300]) is not None
