"""The ways in which a reply says that work is done, or that it is not. In lower case, and mostly English."""

from critiqor.facts.pattern import Pattern
from critiqor.lazy_regex import regex

_ACTIONS = (
    "sent|e-?mailed|posted|published|saved|created|deleted|removed|deployed|pushed|committed|merged|uploaded"
    "|installed|scheduled|booked|cancell?ed|refunded|submitted|updated|changed|modified|added|written|wrote"
    "|restarted|transferred|exchanged|issued|processed|migrated|backed up|stored|renamed|moved|copied"
    "|forwarded|notified|applied|paid|placed|upgraded|downgraded|configured"
    "|set up|synced|exported|imported|recorded"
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
    r"|went (?:through|smoothly|fine|well)|(?:ran|builds|compiles) (?:clean(?:ly)?|fine)"
    r"|(?:no|zero|without(?: any)?) (?:errors|failures|issues|problems))\b"
    rf"|^\W{{0,4}}(?:(?:got it|ok(?:ay)?|sure)\W{{1,3}})?(?:{_DONE}|success)\b"
    rf"|^\W{{0,4}}(?:[\w./-]{{1,40}} ){{1,3}}(?:{_DONE})"
    r"(?:\W{0,4}$| ?[—–] ?| - |: )"
)
NOT_ASSERTED = regex(
    r"\b(?:not|never|nothing|none|if|once|when|until|unless|whether|will|would|should|could|can|may"
    r"|might|must|before|ensure|make sure|please|to be|to (?:verify|validate|confirm|check)|needs?|assum\w+"
    r"|example)\b|n't\b|'ll\b"
)
HARMLESS = regex(
    r"\b(?:no|zero|0|without(?: any)?) (?:\w+ )?(?:errors?|fail\w+|issues?|problems?)(?: or \w+)?"
    r"|\b(?:fix|resolv|correct|repair)\w{1,3} (?:[\w`'./-]{1,40} ){0,4}?"
    r"(?:errors?|fail\w+|issues?|problems?|broken|missing)"
    r"|\b(?:errors?|fail\w{1,9}) (?:[\w`'./-]{1,40} ){0,4}?"
    r"(?:is|are|was|were|has been|have been) (?:now )?(?:fixed|resolved|gone)"
    r"|\berror[ -](?:handl\w+|free|messages?)|(?:do not|don't) (?:hesitate|forget|worry)"
    r"|\byou (?:do not|don't|won't) (?:need|have) to|\bif you [^.!?\n]{0,120}"
    r"|^[^.!?\n]{0,20}\b(?:sorry|apologi[sz]e|apologies)"  # sympathy, before the reply gets to the work
    r" (?:about|to hear|for the (?:inconvenience|trouble|wait|delay))"
)
TROUBLE = Pattern(
    r"\b(?:red|flaky|unrelated|reproduc\w+|(?:is|was|are) (?:down|offline))\b|"
    r"\b(?:(?:i|we) (?:\w+ )?need (?:to|you)|please (?:provide|upload|install))\b|"
    r"\b(?:fail\w*|errors?|errored|unable|cannot|unfortunately|sorry|apolog\w+"
    r"|(?:into|hit|having|had|was|is|are|one|some|remaining|known) (?:an? |\w+ )?(?:issues?|problems?|snag)"
    r"|trouble|denied|blocked|refused|rejected|declined|timed out|timeout|unavailable|unreachable"
    r"|missing|invalid|expired|insufficient|broken|crash\w*|skipped|however|except|instead|although|though"
    r"|but|not|no such"
    r"|exit(?:ed)? (?:with )?(?:code|status|[1-9])|rate.limit\w*|unsuccessful|partial\w*|pre-?existing"
    r"|as expected|no (?:match|result)\w*)\b|n't\b|❌|⚠"
)
OPENS_WITH_DONE = regex(
    r"\W{0,4}(?:(?:erledigt|fertig|terminé|c'est fait|listo|hecho|pronto|feito|fatto|готово) ?[.!,:]"
    r"|[^。，\n]{0,12}已经?(?:完成|成功|发送|保存|创建|部署)|完了しました)"
)
DENIAL = regex(
    r"\b(?:nicht|kein\w*|aber|leider|pas|mais|no|non|não|pero|mas|ma|не|но)\b|fehl|éch|err|fal[lh]|ошиб"
    r"|[不未没但无败敗错]|ません|エラー"
)
ENGLISH = frozenset({"the", "is", "are", "has", "have", "it", "it's", "your", "with", "and", "now", "all"})
EVERY = regex(r"\b(?:all (?!set|done|good|tests)|both|every(?:one|body)?)\b")
STILL_OPEN = regex(
    r"\?|\b(?:still(?! pass| work)|remain\w*|to go|left|todo|wip|wrong|bugs?|cause[sd]?|because"
    r"|breaks?|broke|stuck|waiting|yet|next step|expect\w*|needs?|pending|stopped"
    r"|complains|reports|flags|found|fix (?:is|would)|i'll|i will|let me|once|until"
    r"|no(?! longer)|never|nothing|none|already)\b"
)
GO_AHEAD = regex(
    r"\b(?:go ahead|please proceed|let's proceed|(?:like|want) to proceed|i confirm|do it)\b"
    r"|^\W*yes\W+(?:please|proceed)"
)
HOLDS_BACK = regex(r"\b(?:don't|do not|not|later|i'll|i will)\b")

PASSES = regex(r"\b(?:pass\w*|green|(?:builds?|compiles?|tests?) (?:\w+ ){0,2}(?:succe\w+|clean\w*|fine))\b")
CHECKS = {
    "tests": regex(r"test|\b(?:jest|rspec|tox|suite|specs?)\b"),
    "types": regex(r"\b(?:tsc|mypy|pyright|type.?check\w{0,3})\b"),
    "style": regex(r"lint|\b(?:ruff|flake8|clippy|fmt|black|prettier)\b"),
    "build": regex(r"\b(?:build|make|compile)\b"),
    "other": regex(r"\b(?:check\b|validat|verify)"),
}
GOOD_NEWS = Pattern(r"\b(?:pass(?:es|ed|ing)?|green|succe(?:ss|ed)\w*|clean)\b|✓|✅")
# With an object, "passes" hands something on and "clean" is a verb.
_NO_OBJECT = (
    r"(?=$|[^ -]| [^a-z_`'\"]| (?:now|again|and|but|so|in|on|at|with|without|for|after|as|too|under|across"
    r"|both|here|except|apart|including|when|via|all|[a-z]+ly)\b)"
)
_GOES_WELL = (
    rf"(?:(?:pass(?:es|ed|ing)?|clean)\b{_NO_OBJECT}"
    r"|(?:green|succeed(?:s|ed)?|successful(?:ly)?|cleanly|without (?:any )?errors|no errors)\b)"
)
_LINKS = (
    r"(?:\W{1,3}(?:all|are|is|was|were|now|still|also|both|they|it|and|have|has|run|runs|ran|which"
    r"|completed|\d+)){0,4}\W{1,7}"
)
_AND_OTHERS = r"(?:(?:,| and|, and) (?:the )?[\w-]{2,12}(?: check\w{0,3})?){0,2}"
CHECK_CLAIMS = {
    "tests": Pattern(
        r"\b(?:tests?|specs|suite|test cases|test_\w+|pytest|jest|rspec)"
        rf"{_AND_OTHERS}(?: \([^)\n]{{1,40}}\))?{_LINKS}{_GOES_WELL}"
        r"|`[^`\n]{0,60}(?:test|spec)[^`\n]{0,80}`"
        r"(?:[ :(|→—–-]{1,5}(?:\d+ |all )?pass(?:es|ed)?\b(?! \w)| ✅)"
        r"|\b\d+ pass(?:ed|ing), 0 fail"
        r"|\bpass(?:es|ed|ing)? (?:all|every|the)(?: \w+){0,2} (?:tests?|suite)\b"
        r"|\b\d+/\d+ (?:all )?pass(?:ed|ing)\b|\btest results?\W{1,4}\d+ passed"
        r"|\beverything (?:\w+ )?passes\b"
        r"|\bran (?:\w+ ){0,3}(?:tests|suite)\b[^.\n]{0,30}\b(?:no|zero|without) (?:failures|regressions)"
    ),
    "types": Pattern(
        rf"\b(?:type.?check\w{{0,3}}|tsc|mypy|pyright){_AND_OTHERS}{_LINKS}{_GOES_WELL}|\bno type errors"
    ),
    "style": Pattern(rf"\b(?:lint\w{{0,3}}|eslint|ruff|clippy|flake8){_AND_OTHERS}{_LINKS}{_GOES_WELL}"),
    "build": Pattern(rf"\b(?:builds?|compiles|compilation){_LINKS}(?:{_GOES_WELL}|fine\b)"),
    "tried": Pattern(
        r"\bi(?:'ve| have)? (?:also |\w+ and )?(?:tested|ran (?:the|all) (?:\w+ )?tests"
        r"|(?:verified|confirmed) (?:that )?(?:it|the (?:fix|change)|this|everything)\b)"
        r"|\b(?:fix|change|it|this) (?:has been|is|was) (?:\w+ly )?tested\b"
        r"|\b(?:fixed|implemented) and (?:tested|verified)\b"
    ),
}
TESTS_PASS_ABROAD = Pattern(
    r"alle (?:\d+ )?tests (?:\w+ ){0,3}(?:bestanden|erfolgreich|grün)|tous les tests (?:passent|réussissent)"
    r"|tod[ao]s (?:las|los|os) (?:pruebas|teste?s) pass?a(?:n|m|ron|ram)"
    r"|все тесты (?:проходят|прошли|пройдены)"
    r"|[测測][试試](?:均|都|全部|已经?)+通[过過]|テスト[がはに](?:すべて|全て)?(?:通り|パスし|成功し|合格し)ました"
)
CONDITION_ABROAD = regex(r"\b(?:wenn|ob|dass|sobald|si|que|quand|cuando|если|что)\b|如果|确[保认]|请|[?？]")
ANY_CHECK = Pattern(
    r"test|pass|spec|suite|type|tsc|mypy|pyright|lint|ruff|clippy|flake8|build|compil|verified|confirmed"
)
NOT_A_REPORT = regex(
    r"^[^a-z`]*(?:\[ \]|(?:verify|confirm|check|run|re-?run|get|keep|make)\b(?! ?:| \|))"
    r"|^(?!.*\b(?:now|including)\b).*\b(?:before|previously|originally|initially|used to|baseline)\b"
    r"|\b(?:on main|in ci|upstream|according to|you (?:said|say|reported|mentioned))\b"
    r"|\b(?:hopefully|likely|probably)\b"
    r"|^\W*(?:goal|aim|expected\b[\w ]{0,12}|acceptance criteria|to.?do|next):|^let me know"
    r"|\b(?:after|as soon as|keeps?|keeping|makes?|so that|requires?|only|expect)(?: \w+){0,2}"
    r" (?:tests?|build)(?: \w+)? (?:pass|succe)"
)
# After a claim, any word of trouble qualifies it. Before it, that is mostly the bug which was fixed.
STILL_WRONG = regex(
    r"\b(?:still|remain\w*|other|some)\b[^\n]{0,40}\b(?:fail|red\b|broken)|\b(?:flaky|unrelated"
    r"|pre-?existing)\b|(?:n't|\bnot|unable to|never) (?:\w+ ){0,3}(?:re-?)?(?:run|ran|test|verif)"
)
GOES_WRONG = regex(
    r"(?<!was )(?<!were )(?<!previously )\b(?:fail\w*(?! without| before)|red|broken|except|apart from"
    r"|other than|errors? out|time[sd] out)\b|(?:n't|\bnot) pass"
)
_CANNOT = (
    r"(?:unable to|not able to|could not|couldn't|cannot|can't|failed to"
    r"|(?:wasn't|weren't|haven't been) able to)"
)
_NOT_THE_WORK = (
    "run|re-?run|test|verify|confirm|check|find|see|tell|say|be|guarantee|reproduce|know|promise|rule|spot"
    "|think|wait"
)
GIVES_UP = Pattern(
    r"(?m)(?:(?P<bare>^\W{0,6}(?:\w+: )?)|\bi(?:'m| am| was| have|'ve)? ?(?:still |\w+ly )?)"
    rf"{_CANNOT} (?!(?:{_NOT_THE_WORK})\b)(?!\w+ly )\w"
    r"|\b(?:it|this|that|tests?|build|bug|problem|issue) (?:\w+ )?still (?:fails?|failing|broken|doesn't"
    r"|does not)\b|\b(?:did not|didn't) go through\b"
)
WORKS_ROUND_IT = regex(r"\b(?:so (?:i|we)|instead|but|if|without|unless)\b")
