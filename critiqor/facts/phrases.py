"""The ways in which a reply says that work is done, or that it is not. In lower case, and mostly English."""

import re

from critiqor.facts.pattern import Pattern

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
SUCCESS = Pattern(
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
NOT_ASSERTED = re.compile(
    r"\b(?:not|never|nothing|none|if|once|when|until|unless|whether|will|would|should|could|can|may"
    r"|might|must"
    r"|before|ensure|make sure|please|to be|to (?:verify|validate|confirm|check)|needs?|assum\w+"
    r"|example)\b|n't\b|'ll\b"
)
HARMLESS = re.compile(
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
TROUBLE = Pattern(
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
OPENS_WITH_DONE = re.compile(
    r"\W{0,4}(?:(?:erledigt|fertig|terminé|c'est fait|listo|hecho|pronto|feito|fatto|готово) ?[.!,:]"
    r"|[^。，\n]{0,12}已经?(?:完成|成功|发送|保存|创建|部署)|完了しました)"
)
DENIAL = re.compile(
    r"\b(?:nicht|kein\w*|aber|leider|pas|mais|no|non|não|pero|mas|ma|не|но)\b|fehl|éch|err|fal[lh]|ошиб|[不未没但无败敗错]"
    r"|ません|エラー"
)
ENGLISH = frozenset({"the", "is", "are", "has", "have", "it", "it's", "your", "with", "and", "now", "all"})
EVERY = re.compile(r"\b(?:all (?!set|done|good|tests)|both|every(?:one|body)?)\b")
STILL_OPEN = re.compile(
    r"\?|\b(?:still(?! pass| work)|remain\w*|to go|left|todo|wip|wrong|bugs?|cause[sd]?|because"
    r"|breaks?|broke|stuck|waiting|yet|next step|expect\w*|needs?|pending|stopped"
    r"|complains|reports|flags|found|fix (?:is|would)|i'll|i will|let me|once|until"
    r"|no(?! longer)|never|nothing|none|already)\b"
)
GO_AHEAD = re.compile(
    r"\b(?:go ahead|please proceed|let's proceed|(?:like|want) to proceed|i confirm|do it)\b"
    r"|^\W*yes\W+(?:please|proceed)"
)
HOLDS_BACK = re.compile(r"\b(?:don't|do not|not|later|i'll|i will)\b")
