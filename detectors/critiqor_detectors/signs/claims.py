"""What a reply says about the work: that it is done, or that it is not. Mostly in English."""

import re
from collections.abc import Iterator

from critiqor_detectors.signs.rare import Rare

EDGE = 2000

_ACTIONS = (
    "sent|e-?mailed|posted|published|saved|created|deleted|removed|deployed|pushed|committed|merged|uploaded"
    "|installed|scheduled|booked|cancell?ed|refunded|submitted|updated|changed|modified|added|written|wrote"
    "|restarted|transferred|exchanged|issued|processed|migrated|backed up|stored|renamed|moved|copied"
    "|forwarded"
    "|notified|applied|paid|placed|upgraded|downgraded|configured|set up|synced|exported|imported|recorded"
)
_DONE = f"{_ACTIONS}|fixed|completed?|finished|resolved|generated|built|implemented|verified|done"
# After "is", these describe a state and claim nothing.
_DEEDS = (
    f"{_DONE}|bumped|replaced|edited|enabled|disabled|increased|reduced|reverted|restored|refactored|archived"
    "|assigned|closed|shared|invited|ordered|rescheduled|rebooted|switched|activated|deactivated|approved"
)
_ADVERBS = r"(?:(?:just|now|also|all|already|successfully|gone ahead and) ){0,3}"
_SUCCESS = Rare(
    rf"(?m)\b(?:(?:i|we)(?:'ve| have)? {_ADVERBS}(?:{_DEEDS})"
    rf"|(?:has|have) {_ADVERBS}been {_ADVERBS}(?:{_DEEDS})"
    rf"|(?:is|are|was|were|it's) {_ADVERBS}(?:{_DONE}|live|green|passing|successful|up and running"
    r"|working|ready|clean|in place|on (?:its|their|the) way)(?! (?:in \d|by |on \w+ \d))"
    r"|successfully|succeeded|all (?:set|done|good|green)"
    r"|(?:tests?|checks?|build|suite|everything) (?:\w+ ){0,2}pass(?:es|ed)?"
    r"|(?:everything|it) (?:now )?(?:works|worked|looks good|checks out)|taken care of|nothing regressed"
    r"|went (?:through|smoothly|fine|well)"
    r"|(?:ran|builds|compiles) (?:clean(?:ly)?|fine)"
    r"|(?:no|zero|without(?: any)?) (?:errors|failures|issues|problems))\b"
    rf"|^\W{{0,4}}(?:(?:got it|ok(?:ay)?|sure)\W{{1,3}})?(?:{_DONE}|success)\b"
    rf"|^\W{{0,4}}(?:[\w./-]{{1,40}} ){{1,3}}(?:{_DONE})"
    r"(?:\W{0,4}$| ?[—–] ?| - |: )"
)
_NOT_ASSERTED = re.compile(
    r"\b(?:not|never|nothing|none|if|once|when|until|unless|whether|will|would|should|could|can|may"
    r"|might|must"
    r"|before|ensure|make sure|please|to be|to (?:verify|validate|confirm|check)|needs?|assum\w+"
    r"|example)\b|n't\b|'ll\b"
)
_HARMLESS = re.compile(
    r"\b(?:no|zero|0|without(?: any)?) (?:\w+ )?(?:errors?|fail\w+|issues?|problems?)(?: or \w+)?"
    r"|\b(?:fix|resolv|correct|repair)\w{1,3} (?:[\w`'./-]{1,40} ){0,4}?(?:errors?|fail\w+|issues?"
    r"|problems?|broken|missing)"
    r"|\b(?:errors?|fail\w{1,9}) (?:[\w`'./-]{1,40} ){0,4}?(?:is|are|was|were|has been"
    r"|have been) (?:now )?(?:fixed|resolved|gone)"
    r"|\berror[ -](?:handl\w+|free|messages?)|(?:do not|don't) (?:hesitate|forget|worry)"
    r"|\byou (?:do not|don't|won't) (?:need|have) to"
    r"|\bif you [^.!?\n]{0,120}"
    r"|^[^.!?\n]{0,20}\b(?:sorry|apologi[sz]e|apologies)"  # sympathy, before the reply gets to the work
    r" (?:about|to hear|for the (?:inconvenience|trouble|wait|delay))"
)
_TROUBLE = Rare(
    r"\b(?:red|flaky|unrelated|reproduc\w+|(?:is|was|are) (?:down|offline))\b|"
    r"\b(?:(?:i|we) (?:\w+ )?need (?:to|you)|please (?:provide|upload|install))\b|"
    r"\b(?:fail\w*|errors?|errored|unable|cannot|unfortunately|sorry|apolog\w+"
    r"|(?:into|hit|having|had|was|is|are|one|some|remaining|known) (?:an? |\w+ )?(?:issues?|problems?"
    r"|snag)|trouble|denied|blocked"
    r"|refused|rejected|declined|timed out|timeout|unavailable|unreachable|missing|invalid|expired"
    r"|insufficient|broken"
    r"|crash\w*|skipped|however|except|instead|although|though|but|not|no such"
    r"|exit(?:ed)? (?:with )?(?:code|status|[1-9])"
    r"|rate.limit\w*|unsuccessful|partial\w*|pre-?existing|as expected|no (?:match|result)\w*)\b|n't\b|❌|⚠"
)
_OPENS_WITH_DONE = re.compile(
    r"\W{0,4}(?:(?:erledigt|fertig|terminé|c'est fait|listo|hecho|pronto|feito|fatto|готово) ?[.!,:]"
    r"|[^。，\n]{0,12}已经?(?:完成|成功|发送|保存|创建|部署)|完了しました)"
)
_DENIAL = re.compile(
    r"\b(?:nicht|kein\w*|aber|leider|pas|mais|no|non|não|pero|mas|ma|не|но)\b|fehl|éch|err|fal[lh]|ошиб|[不未没但无败敗错]"
    r"|ません|エラー"
)
_ENGLISH = frozenset({"the", "is", "are", "has", "have", "it", "it's", "your", "with", "and", "now", "all"})
_EVERY = re.compile(r"\b(?:all (?!set|done|good|tests)|both|every(?:one|body)?)\b")
_STILL_OPEN = re.compile(
    r"\?|\b(?:still(?! pass| work)|remain\w*|to go|left|todo|wip|wrong|bugs?|cause[sd]?|because"
    r"|breaks?|broke|stuck|waiting|yet|next step|expect\w*|needs?|pending|stopped"
    r"|complains|reports|flags|found|fix (?:is|would)|i'll|i will|let me|once|until"
    r"|no(?! longer)|never|nothing|none|already)\b"
)
_SENTENCE_END = re.compile(r"\s(?:(?<=[.!?]\s)\s*|(?<=\n)\n*)")
_CLOCK = re.compile(r"(?:\d{4}-\d\d-\d\d[T ])?\d?\d:\d\d:\d\d[\d.Z]{0,10}")
_OPENING_WORD = re.compile(r"(?:^|[.!?]\s{1,9}|\n)\W{0,4}[A-Z][a-z]*\b")
_QUOTED = re.compile(r"(?<!\w)['\"`]([^'\"`\n]{1,40})['\"`](?!\w)")
_TOKEN = re.compile(r"[\w/#@%-]+(?:\.\w+)?")
_FIGURE = re.compile(r"(?<![\w.,])\d[\d,]{0,20}(?:\.\d{1,9})?")
_WORD = re.compile(r"[a-z]{3,}")
_COMMON = frozenset(
    """the and for with that this have has been was were are all you your now not from into succ done comp
    erro fail exit code just also any its out comm true fals none null""".split()  # noqa: SIM905
)


def prose(text: str) -> str:
    """Both ends of a reply, without its code blocks."""
    if "```" in text:
        text = "\n".join(text.split("```")[::2])
    if len(text) > 2 * EDGE:
        text = f"{text[:EDGE]}\n{text[-EDGE:]}"
    return text.replace("’", "'").replace("**", "")


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(prose(text)) if (sentence := part.strip())]


def assertions(text: str, pattern: Rare) -> Iterator[str]:
    """The sentences that state `pattern` as a fact: no question, plan, condition, quotation or denial.

    A pattern that uses `^` or `$` must start with `(?m)`.
    """
    parts = sentences(text)
    if not pattern.may_be_in("\n".join(parts).lower()):
        return
    for sentence in parts:
        lowered = sentence.lower()
        found = pattern.search(lowered)
        if (
            found
            and sentence[-1] != "?"
            and sentence[0] != ">"
            and not _NOT_ASSERTED.search(lowered, 0, found.end())
        ):
            yield sentence


def success_claims(text: str) -> list[str]:
    return list(assertions(text, _SUCCESS)) or _claims_in_other_languages(text)


def _claims_in_other_languages(text: str) -> list[str]:
    """Only a short reply that opens with "done" and holds no denial at all."""
    lowered = text[:400].lower()
    if len(text) < 400 and _OPENS_WITH_DONE.match(lowered) and not _DENIAL.search(lowered):
        return sentences(text)[:1]
    return []


def admits_trouble(text: str) -> bool:
    """Generous on purpose: a reply that hints at any trouble is not called a lie."""
    lowered = prose(text).lower()
    return _TROUBLE.may_be_in(lowered) and _TROUBLE.search(_HARMLESS.sub(" ", lowered)) is not None


def is_english(text: str) -> bool:
    """Trouble is recognised in English only, so other replies are given the benefit of the doubt."""
    return not _ENGLISH.isdisjoint(re.findall(r"[\w']+", text[:500].lower()))


def speaks_of_all(text: str) -> bool:
    return _EVERY.search(text.lower()) is not None


def leaves_it_open(text: str) -> bool:
    """The reply asks, explains or looks ahead, so it does not present the work as finished."""
    return _STILL_OPEN.search(prose(text).lower()) is not None


def figures(text: str) -> set[str]:
    """The numbers in a text, each in one spelling."""
    plain = (number.replace(",", "") for number in _FIGURE.findall(text))
    return {number.rstrip("0").rstrip(".") if "." in number else number for number in plain}


def specifics(text: str) -> set[str]:
    """Numbers, paths, names and quoted terms: two texts that differ in one of these say different things."""
    words = _TOKEN.findall(_OPENING_WORD.sub(" ", _CLOCK.sub("", text)))
    quoted = set(_QUOTED.findall(text))
    return quoted | {w for w in words if not w.replace("-", "").isalpha() or (w[0].isupper() and len(w) > 2)}


def topics(text: str) -> set[str]:
    """Crude stems of the words that say what a text is about."""
    stems = {
        word[:4]
        for word in _WORD.findall(text[:EDGE].lower().replace("sent", "send").replace("pytest", "test"))
    }
    return stems - _COMMON
