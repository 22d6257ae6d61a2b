"""Signs in a step that tell waiting from working, and a passing fault from a lasting one."""

import re

from rapidfuzz import fuzz

from critiqor.detector import Step

_SLEEP = re.compile(r"\s*sleep [\d.]+[smh]?\s*$")
_CHANGE_OF_FOLDER = re.compile(r"^(?:(?:cd|mkdir(?: -p)?) \S+ ?(?:&&|;) ?){1,2}")
_WAIT_ARGUMENTS = frozenset({"seconds", "secs", "ms", "milliseconds", "duration", "durationms", "delay"})
_NOTE_ARGUMENTS = frozenset({"thought", "thinking", "reasoning", "reflection"})
_PLAN_ARGUMENTS = frozenset({"content", "step", "status", "activeform", "priority", "explanation"})
_PENDING = re.compile(
    r"running|pending|queued|in[ _-]progress|no new output|not (?:yet )?(?:ready|finished|done)|waiting"
    r"|processing"
    r"|starting|building|provisioning|creating|deploying|\d ?%",
    re.IGNORECASE,
)
_ACCEPTED = re.compile(
    r'"(?:status|state)": ?"(?:accepted|started|submitted|scheduled)"|\bin (?:the )?background'
)
_TRANSIENT = re.compile(
    r"\b(?:429|50[234]|529)\b|rate.?limit|too many requests|timed? ?out|temporar|try again|overloaded"
    r"|unavailable"
    r"|connection (?:refused|reset)|econn|failed to connect|\bbusy|not ready",
    re.IGNORECASE,
)
_BAD_ARGUMENTS = re.compile(
    r"validation|required|missing|invalid (?:\w+ )?(?:arg|param|input|type|value)|must (?:have|be)"
    r"|unexpected (?:key|arg)"
    r"|identical|no changes",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"\S{0,200}[./]\w\S{0,200}")
_NOT_FOUND = re.compile(
    r"not found|no such|not exist|enoent|\b404\b|unknown \w+|no \w+ (?:found|with)", re.IGNORECASE
)
_NO_HITS = re.compile(
    r'"(?:results|hits|items|matches|memories)": ?\[\s{0,9}\]|^\[\]$'
    r"|^no (?:\w{1,20} ){0,3}(?:results|match|hits)"
)
_PROBE = re.compile(
    r"--version|--help|^\s*(?:which|type|test|command -v|rmdir|mkdir|kill|pkill|ping|du|df"
    r"|git (?:status|rev-parse|ls-remote|show-ref))\b"
)
_SQL_CHANGE = re.compile(
    r"\s*(?:UPDATE \S+ SET|INSERT INTO|DELETE FROM|ALTER TABLE|DROP TABLE)", re.IGNORECASE
)
_LOOK_UP = frozenset({"url", "query", "q"})
_OPTIONS = frozenset({"prompt", "limit", "count", "maxresults", "maxchars", "extractmode", "minscore"})
_LOOP_GUARD = re.compile(r"\bloop\b|identical arguments|circuit breaker|times in a row", re.IGNORECASE)


def is_pause(step: Step) -> bool:
    """A sleep, a note to self or a to-do list: it neither changes nor finds out anything."""
    arguments = step.arguments
    if arguments.command is not None:
        return "sleep" in arguments.command and _SLEEP.match(arguments.command) is not None
    if arguments.path or not arguments.values:
        return False
    names = arguments.named.keys()
    is_plan = "status" in names and names <= _PLAN_ARGUMENTS and ("content" in names or "step" in names)
    return (is_plan or names <= _WAIT_ARGUMENTS or names <= _NOTE_ARGUMENTS) and not step.failed


def is_pending(step: Step) -> bool:
    """The result says that something is still under way."""
    text = step.output.text
    return step.output.status == "running" or (len(text) < 600 and _PENDING.search(text) is not None)


def was_accepted(step: Step) -> bool:
    """The result only says that work has been taken on."""
    return _ACCEPTED.search(step.output.text, 0, 300) is not None


def is_transient(step: Step) -> bool:
    """The call failed in a way that waiting may cure."""
    return _TRANSIENT.search(step.failure or "") is not None


def has_bad_arguments(step: Step) -> bool:
    if not step.failed or not step.arguments.values:
        return step.failed
    reason = step.failure or ""
    if reason.startswith("exit "):  # the program ran, so the tool accepted the call
        return False
    return _BAD_ARGUMENTS.search(_FILE_NAME.sub("", reason)) is not None


def was_stopped_as_loop(step: Step) -> bool:
    """The runtime refused the call, or said in its result that it is a loop."""
    return step.output.status == "blocked" or (
        step.failed and _LOOP_GUARD.search(step.output.text[:300]) is not None
    )


def are_alike(one: Step, other: Step, *, percent: int = 70) -> bool:
    """Whether two calls try the same thing, give or take a detail."""
    if one.call_key == other.call_key:
        return True
    return one.tool == other.tool and fuzz.ratio(asked(one), asked(other), score_cutoff=percent) > 0


def repairs(later: Step, failed: Step) -> bool:
    """Whether a call that worked did the job of one that had failed."""
    if later.tool != failed.tool or later.failed:
        return False
    if failed.arguments.command is None:
        return has_bad_arguments(failed) or are_alike(later, failed)
    return asked(later).split()[:2] == asked(failed).split()[:2] or are_alike(later, failed)


def asked(step: Step) -> str:
    """The start of what the call asks for, as one text."""
    arguments = step.arguments
    if arguments.command:
        return _CHANGE_OF_FOLDER.sub("", arguments.command[:600])[:400]
    return " ".join([value[:200] for _, value in arguments.values[:20]])[:400]


def outcome(step: Step) -> str:
    return step.failure or step.output.text.strip()[:400] or "nothing"


def found_nothing(step: Step) -> bool:
    """The call failed because what it named does not exist."""
    return _NOT_FOUND.search(step.failure or "") is not None


def has_no_hits(step: Step) -> bool:
    """The result of a search is an empty list, or says so."""
    text = step.output.text
    return len(text) < 2000 and _NO_HITS.search(text[:600].strip().lower()) is not None


def is_probe(step: Step) -> bool:
    """A call whose failure is an answer, or does not matter: a look, a check for a program, tidying up."""
    arguments = step.arguments
    return (
        arguments.only_displays
        or arguments.asks_yes_or_no
        or (arguments.command is not None and _PROBE.search(asked(step)) is not None)
    )


def only_looks_up(step: Step) -> bool:
    """The call names an address or a search, and nothing to do there."""
    names = step.arguments.named.keys() - _OPTIONS
    return bool(names) and names <= _LOOK_UP and not _SQL_CHANGE.match(step.arguments.named.get("query", ""))
