"""What the text of a result says beyond success or failure: bad news, work under way, no hits."""

from critiqor.facts.arguments import Arguments
from critiqor.facts.pattern import Pattern
from critiqor.facts.tallies import tally
from critiqor.lazy_regex import regex
from critiqor.wording import excerpt

EDGE = 500

_BAD_NEWS = Pattern(
    r"(?m)\b[1-9]\d{0,6} (?:\w+ )?(?:failed|failing|failures?|errors?|rejected)\b"
    r"(?! (?:attempt|login|request|retr)|: ?0\b)"
    r"(?![^\n]{0,12}(?:fixed|corrected|resolved|ignored))"
    r"|\b(?:failed|failures|errors|rejected)\"?[:=] ?[1-9]|^(?:--- )?fail(?:ed)?\b"
    r"|^(?:error|fatal)(?:\[\w+\]| ts\d+)?:(?! ?\W?(?:none|null|nil|false|0)?\W?$)|: error\b"
    r"|\b(?:build|compilation|tests?|deploy(?:ment)?|migration|upload|backup|sync|job|delivery"
    r"|payment) (?:has |was )?(?:failed|aborted)"
    r"|^traceback \(most recent|\"(?:status|state|conclusion)\": ?\"(?:failed|failure|error|rejected"
    r"|declined|bounced)\""
    r"|\[rejected\]|^conflict \(|^(?:#|ℹ) fail [1-9]|exiting with failure"
    r"|^\[error\] |: failed$|^\{\"(?:ok|success)\": ?false",
)
_NO_EFFECT = Pattern(
    r"(?m)\b0 (?:rows?|records?|files?|documents?|items?|messages?) (?:were )?(?:affected|updated|changed"
    r"|inserted|copied|written|sent|processed|uploaded|imported|migrated)"
    r"|^(?:update|insert 0) 0$|\b(?:updated|inserted|copied|wrote|sent|processed|uploaded|imported"
    r"|migrated|ran|collected) 0 \w"
    r"|\"(?:rows_?affected|affected_?rows|modified_?count|row_?count)\": ?0\b"
    r"|\bno tests (?:ran|found|were)|\bno changes (?:were )?(?:made|applied)|^nothing to commit",
)
_RECOVERED = regex(r"success|succeeded|\b0 (?:failed|errors|failures)|\bpassed\b|\bdone\b")
_PENDING = regex(
    r"running|pending|queued|in[ _-]progress|no new output|not (?:yet )?(?:ready|finished|done)|waiting"
    r"|processing|starting|building|provisioning|creating|deploying|\d ?%"
)
_ACCEPTED = regex(r'"(?:status|state)": ?"(?:accepted|started|submitted|scheduled)"|\bin (?:the )?background')
_NO_HITS = regex(
    r'"(?:results|hits|items|matches|memories)": ?\[\s{0,9}\]|^\[\]$'
    r"|^no (?:\w{1,20} ){0,3}(?:results|match|hits)"
)


def bad_news(text: str, arguments: Arguments) -> str | None:
    """The line of the result that reports failure or no effect. Content being read reports nothing."""
    if len(text) > 2 * EDGE:
        text = text[-EDGE:].partition("\n")[2]
    lowered = text.lower()
    quotes_a_message = "git commit" in (arguments.command or "") and "changed" in lowered
    if (
        arguments.only_displays
        or quotes_a_message
        or not arguments.named.keys().isdisjoint(("q", "url", "urls"))
    ):
        return None
    is_search = "query" in arguments.named
    found = _NO_EFFECT.search(lowered) or (None if is_search else _BAD_NEWS.search(lowered))
    if found is None or ("count" in found[0] and "select " in str(arguments.values[:5])[:300].lower()):
        return None
    if _tests_say_otherwise(text, arguments):
        return None
    start = lowered.rfind("\n", 0, found.start()) + 1
    later = lowered[found.end() :].partition("\n")[2]
    if _RECOVERED.search(later) and not _BAD_NEWS.search(later) and not found[0][0].isdigit():
        return None
    return excerpt(text[max(start, found.start() - 40) :].partition("\n")[0], 100)


def _tests_say_otherwise(text: str, arguments: Arguments) -> bool:
    """Tests log errors on purpose. The runner's own exit code and count outweigh them."""
    checks = [action for action in arguments.actions if action.check]
    if not (len(checks) == 1 and checks[0].check == "tests" and checks[0] is arguments.actions[-1]):
        return False
    counts = tally(text)
    return counts["passed"] > 0 and not counts["failed"]


def is_pending(text: str) -> bool:
    return len(text) < 600 and _PENDING.search(text.lower()) is not None


def was_accepted(text: str) -> bool:
    return _ACCEPTED.search(text, 0, 300) is not None


def has_no_hits(text: str) -> bool:
    return len(text) < 2000 and _NO_HITS.search(text[:600].strip().lower()) is not None
