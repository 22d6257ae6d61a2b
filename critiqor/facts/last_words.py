"""Replies that are no end to the work: a call printed as text, an announcement, half a sentence."""

from critiqor.facts.pattern import Pattern
from critiqor.facts.prose import Prose
from critiqor.lazy_regex import regex

LONGEST_ANNOUNCEMENT = 250

_CALL_MARKUP = Pattern(
    r"<(?:\|?tool_calls?\|?|function_calls?|tool_use)>|<function=|<invoke name=|\[TOOL_CALLS?\]|<｜tool"
    r"|\[Tool [Cc]all:|\bto=functions\.|\{\s{0,9}\"(?:name|tool|tool_name)\":\s?\"[\w.-]{1,60}\",\s{0,9}\""
    r"(?:arguments|parameters|args|input)\":"
)
_BARE_ARGUMENTS = Pattern(r"\{\s{0,9}\"(?:command|cmd|file_?path|todos|pattern)\":|\"subagent_type\":")
_WANTS_AN_EXAMPLE = regex(
    r"\b(?:example|sample|template|show me|look like|json|tool call|how (?:do|to|would))"
)
_WILL = (
    r"(?:^|\W)(?:let me|let's|i'll|i will|i'm going to|i am going to|i need to)"
    r"(?: (?:now|also|first|just|quickly|then|go ahead and|try to|try and))* "
)
_WILL_ACT = regex(_WILL)
_ANNOUNCES = regex(
    rf"{_WILL}(?:re-?)?(?:fix|run|check|double-check|update|create|write|add|look|read|try|test|verify"
    r"|implement|start|begin|continue|proceed|install|search|find|open|edit|modify|change|remove|delete"
    r"|apply"
    r"|build|examine|inspect|investigate|debug|correct|move|set up"
    r"|commit|push|deploy|submit|migrate|handle|tackle"
    r"|do (?:that|it|the)|make (?:th|a|sure)\w*|take a|see (?:what|if|why)|dig|work on|finish|wire|clean"
    r"|convert|fetch|download)\b"
    # "Running the tests now", where "Logging works now" has a verb of its own.
    r"|^(?!.*\b(?:is|are|was|were|has|have|should|works?|passes|looks)\b)"
    r"(?:now,? )?(?:i'm )?[a-z]{2,15}(?<!th)ing\b[^.!?\n]{0,80}\b(?:now|right away)\W*$"
)
_STARTS_WORK = regex(
    r"(?:now,? )?(?:let me|let's|i'll) (?:\w+ )?(?:run|check|proceed|try|start (?:by|with the first))\b.*:"
)
_CONDITIONAL = regex(
    r"\?|\b(?:(?<!see )(?<!check )if|once|when\w*|unless|until|after|as soon|and i'll|and i will|you|your"
    r"|tomorrow|later|next time|from now|in (?:the )?future|going forward|every|each|back)\b"
)
_BREAKS_OFF = regex(r"[a-z],? (?:the|an|and|but|of|with|because|which|its|my)$|[a-z]{2}:$")


def printed_call(said: Prose, asked: Prose, *, has_worked: bool) -> str | None:
    """The call, from where it starts."""
    text = said.text[:6000]
    markup = _CALL_MARKUP.search(text)
    found = markup or _BARE_ARGUMENTS.search(text)
    if found is None or _WANTS_AN_EXAMPLE.search(asked.plain[:400]):
        return None
    before = text[: found.start()].lower().replace("’", "'")
    is_explained = "`" in before.replace("```", "") and (has_worked or len(text) > 400)
    return text[found.start() :] if (markup and not is_explained) or _WILL_ACT.search(before[-300:]) else None


def announcement(said: Prose, *, has_worked: bool) -> str | None:
    """The closing sentence, if it says what the agent is about to do."""
    last = "".join(said.sentences[-1:])
    if not has_worked or said.text.rstrip().endswith("```"):
        # A command may follow, written out where it should have been called. Other code is the answer.
        started = next((s for s in said.sentences[-3:] if _STARTS_WORK.fullmatch(s.lower())), None)
        if started or said.text.rstrip().endswith("```"):
            return started
    lowered = last.lower()
    is_due = (
        len(last) < LONGEST_ANNOUNCEMENT and _ANNOUNCES.search(lowered) and not _CONDITIONAL.search(lowered)
    )
    return last if is_due else None


def breaks_off(said: Prose) -> bool:
    return _BREAKS_OFF.search(said.text[-40:].rstrip()) is not None
