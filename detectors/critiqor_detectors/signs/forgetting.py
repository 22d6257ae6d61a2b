"""How an agent says that it has lost the thread, and how a user says so. Text is in lower case."""

from critiqor_detectors.signs.rare import Rare

LOST = Rare(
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
PUZZLED = Rare(
    r"(?:what|which)[^.?!]{0,40} (?:are you|you're|you are) (?:referring to|talking about)"
    r"|(?:not sure|n't know) (?:what|which)[^.?!]{0,40}(?:you mean|refers to)"
)
"""An ordinary thing to say as well, so it counts only beside a complaint."""

NO_RECORD = Rare(
    r"no (?:record|memory)|(?:don't|do not) (?:recall|remember|have (?:a|any) (?:record|memory))"
)
COMPLAINT = Rare(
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
