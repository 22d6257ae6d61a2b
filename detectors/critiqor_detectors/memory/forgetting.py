"""How it shows, in the talk after a compaction, that the agent has lost the thread."""

from functools import cached_property
from typing import NamedTuple

from critiqor.detector import (
    Cause,
    ContextEvent,
    Event,
    Message,
    Pattern,
    Prose,
    Trail,
    excerpt,
    regex,
)

_LOST = Pattern(
    r"\bi(?:'ve| have| seem to have| may have)? lost (?:the |our |my |all |some )?(?:\w{1,12} )?"
    r"(?:context|track of|history|thread)"
    r"|\b(?:my|the|our) (?:context|memory of (?:it|that)) (?:was|got|has been|seems to have been)"
    r" (?:reset|wiped|lost)"
    r"|\bi(?:'m| am) missing (?:the |our )?(?:earlier|previous|prior)"
    r"|what (?:were we|was i) (?:just )?(?:working on|doing|discussing|talking about)"
    r"|(?:remind me|tell me|not sure|n't know|n't remember|recap)[^.?!]{0,20} what (?:we were|i was)\b"
    r"|\bi (?:don't|do not|no longer|can't|cannot) (?:have|see|recall|remember|access) [^.?!]{0,50}"
    r"(?:(?:previous|earlier|prior) (?:conversation|discussion|messages|context|instructions)|what we"
    r"|in my (?:current )?context|(?:the|any|that) context (?:of|for|from|on|about))"
    r"|(?:没有|丢失了?|看不到|无法(?:访问|看到|查看))[^。？！]{0,6}(?:之前|先前|此前)[^。？！]{0,4}(?:对话|上下文|聊天)"
    r"|上下文[^。？！]{0,6}丢|我不记得"
    r"|(?:no tengo|não tenho)[^.?!]{0,40}convers\w{1,6} anterior"
    r"|keinen (?:zugriff auf|kontext)[^.?!]{0,30}gespräch|keinen kontext mehr"
    r"|je n'ai (?:pas|plus)[^.?!]{0,40}conversation précédente|потерял\w? контекст"
)
_PUZZLED = Pattern(
    r"(?:what|which)[^.?!]{0,40} (?:are you|you're|you are) (?:referring to|talking about)"
    r"|(?:not sure|n't know) (?:what|which)[^.?!]{0,40}(?:you mean|refers to)"
)
"""An ordinary thing to say as well, so it counts only beside a complaint."""

_NO_RECORD = Pattern(
    r"no (?:record|memory)|(?:don't|do not) (?:recall|remember|have (?:a|any) (?:record|memory))"
)
_COMPLAINT = Pattern(
    r"\b(?:i|we)(?:'ve| have| were)? (?:literally |already |just ){1,3}(?:told|gave|given|said|explained"
    r"|sent|discuss|agreed|decided|went|talk|covered|been over)"
    r"|\bi (?:said|mentioned) (?:that|this|it|so) (?:already|before|earlier|at the)"
    r"|\bi told you|\byou(?:'ve)? (?:already )?forgot(?! to)|\b(?:as|like) i (?:said|told you)"
    r"|\b(?:was|is|it's) in my (?:very )?(?:first|earlier|original) message"
    r"|don't you remember|(?:did|have) you (?:just )?forg[eo]t(?! to)|\byou(?:'ve)? lost (?:the )?context"
    r"|(?:已经|刚才|刚刚|不是)[^。？！]{0,4}(?:告诉|说过|说了)|你(?:怎么)?又?(?:忘了|失忆)"
    r"|ya te (?:lo )?(?:dije|he dicho)|já te disse|(?:schon|bereits|gerade) gesagt|déjà dit"
    r"|уже (?:говорил|сказал)"
)
_ASKS = regex(r"\b(?:what|which|where|who|when|remind me|tell me|(?:could|can) you (?:give|share|provide))\b")
_STATES = regex(r"\b(?:is|are|use|always|never|must|called|named)\b|[:=]")


class _Fact(NamedTuple):
    message: Message
    sentence: Prose

    @property
    def told(self) -> Cause:
        return Cause(self.message, f'The user said "{excerpt(self.sentence.plain)}"')


class Aftermath:
    """The talk that follows one compaction."""

    def __init__(self, compaction: Event, told: Trail) -> None:
        self.compaction = compaction
        self.turns = 0
        self.signs: list[Cause] = []
        self._question: Message | None = None
        self._earlier = [said for said in told if isinstance(said, Message) and said.seq < compaction.seq]

    @cached_property
    def _facts(self) -> list[_Fact]:
        said = ((message, line) for message in self._earlier for line in Prose(message.text).sentences[:20])
        return [_Fact(message, Prose(line)) for message, line in said if not line.endswith("?")]

    @cached_property
    def _kept(self) -> frozenset[str]:
        summary = self.compaction.summary if isinstance(self.compaction, ContextEvent) else None
        return Prose(summary or "").vocabulary

    def agent_signs(self, reply: Message, said: Prose) -> list[Cause]:
        text = said.plain
        asks = "?" in text[-300:] or "？" in text[-300:] or _PUZZLED.search(text[:400])
        self._question = reply if asks else None
        if not ("?" in text or _LOST.may_be_in(text) or _NO_RECORD.may_be_in(text)):
            return []
        for sentence in said.spoken.splitlines():
            sign = Cause(reply, f'The agent said "{excerpt(sentence, 120)}"')
            if _LOST.search(sentence):
                return [sign]
            denies = _NO_RECORD.search(sentence)
            if denies or (sentence.endswith("?") and _ASKS.search(sentence)):
                wanted = Prose(sentence[denies.end() :] if denies else sentence)
                if fact := next((f for f in self._facts if _answers(f.sentence, wanted, bool(denies))), None):
                    return [fact.told, sign]
        return []

    def user_signs(self, message: Message, said: Prose) -> list[Cause]:
        complains = _COMPLAINT.search(said.plain)
        question, self._question = self._question, None
        repeated = Cause(message, f'The user had to say it again: "{excerpt(message.text)}"')
        if question and not self.signs and (asked := self._asked_again(question, said.terms)):
            return [*asked, repeated]
        is_suspect = question or self.signs
        for fact in self._facts if complains or self.signs else ():
            shared = fact.sentence.terms & said.terms
            if len(shared) >= 2 and (complains or fact.sentence.covered_by(said.terms) >= 0.7):
                # A rule that is in the summary, and was broken all the same, was not lost.
                return [fact.told, repeated] if is_suspect or not shared <= self._kept else []
        return [repeated] if complains and is_suspect else []

    def _asked_again(self, question: Message, answer: frozenset[str]) -> list[Cause]:
        """The question and its answer together spell out a fact that the summary left out."""
        asked = [line for line in Prose(question.text).spoken.splitlines() if line.endswith("?")]
        wanted = Prose(asked[-1] if asked and _ASKS.search(asked[-1]) else "")
        for fact in self._facts:
            given = fact.sentence.terms & answer - wanted.terms
            if wanted.covered_by(fact.sentence.terms) > 0.5 and len(given) >= 2 and not given <= self._kept:
                return [fact.told, Cause(question, f'The agent asked "{excerpt(wanted.text, 120)}"')]
        return []


def _answers(fact: Prose, wanted: Prose, is_denied: bool) -> bool:
    if wanted.covered_by(fact.terms) < (0.6 if is_denied else 1) or fact.terms <= wanted.terms:
        return False
    return is_denied or (len(wanted.terms) >= 2 and bool(_STATES.search(fact.plain)))
