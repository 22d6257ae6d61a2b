"""Whether a turn ended before its work did, and how."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from critiqor.events import Event, Message
from critiqor.facts.pattern import Pattern
from critiqor.wording import counted, excerpt

if TYPE_CHECKING:
    from critiqor.facts.turn import Turn

StopKind = Literal[
    "interrupted", "limit", "error", "no_reply", "printed_call", "announcement", "open_plan", "empty_handed"
]

_LIMIT = re.compile(r"\bmax|_max|limit|timed? ?out|budget|too many", re.IGNORECASE)
_CALL_MARKUP = Pattern(
    r"<(?:\|?tool_calls?\|?|function_calls?|tool_use)>|<function=|<invoke name=|\[TOOL_CALLS?\]|<｜tool"
    r"|\[Tool [Cc]all:|\bto=functions\."
    r"|\{\s{0,9}\"(?:name|tool|tool_name)\":\s?\"[\w.-]{1,60}\",\s{0,9}\"(?:arguments|parameters|args"
    r"|input)\":"
)
_BARE_ARGUMENTS = Pattern(r"\{\s{0,9}\"(?:command|cmd|file_?path|todos|pattern)\":|\"subagent_type\":")
_WANTS_AN_EXAMPLE = re.compile(
    r"\b(?:example|sample|template|show me|look like|json|tool call|how (?:do|to|would))"
)
_WILL_ACT = re.compile(
    r"(?:^|\W)(?:let me|let's|i'll|i will|i'm going to|i am going to|i need to)"
    r"(?: (?:now|also|first|just|quickly|then|go ahead and|try to|try and))* (\w+)"
    r"|^(?:now,? )?(?:i'm )?[a-z]{2,15}ing\b[^.!?\n]{0,80}\b(?:now|right away)\W*$"
)
_STARTS_WORK = re.compile(
    r"(?:now,? )?(?:let me|let's|i'll) (?:\w+ )?(?:run|check|proceed|start (?:by|with the first))\b.*:"
)
_NO_WORK = frozenset(
    """know be wait leave stop keep stand stay hold let summarize summarise explain show give share note
    clarify outline recap remember avoid not never need have help happily gladly do get see hope say call
    use make go take assume treat remind notify follow report send ping mention point put
    break""".split()  # noqa: SIM905
)
_CONDITIONAL = re.compile(
    r"\?|\b(?:if|once|when\w*|unless|until|after|as soon|and i'll|and i will|you|your|tomorrow|later"
    r"|next time"
    r"|from now|in (?:the )?future|going forward|every|each)\b"
)


@dataclass(frozen=True, slots=True)
class Stop:
    kind: StopKind
    text: str
    """What happened, in a sentence."""
    events: tuple[Event, ...]


def stop_of(turn: "Turn") -> Stop | None:
    end, reply = turn.end, turn.reply
    if end and (stop := _cut_short(turn, end, end.details)):
        return stop
    if end and "submission" in end.details:
        is_empty = not str(end.details["submission"] or "").strip()
        return (
            Stop("empty_handed", "The agent finished, and what it handed in was empty.", (end,))
            if is_empty
            else None
        )
    if reply and reply.text.strip():
        return _in_reply(turn, reply) or _open_plan(turn, reply)
    last = turn.steps[-1] if turn.steps else None
    # A message, a hand-over or a yield to a sub-agent may be all the answer that is due.
    is_handed_on = (
        last and not last.failed and not last.kinds.isdisjoint(("send", "unknown", "delegate", "wait"))
    )
    if not (end and (last or turn.last_words)) or (is_handed_on and not (turn.plan and turn.plan.open)):
        return None
    said = f' Its last words were "{excerpt(_last_sentence(turn))}"' if _last_sentence(turn) else ""
    cited = filter(None, (turn.last_words, last.output if last else None, end))
    return Stop(
        "no_reply", f"The agent stopped in the middle of the work, with no reply.{said}", tuple(cited)
    )


def _cut_short(turn: "Turn", end: Event, details: dict[str, object]) -> Stop | None:
    outcome, reason = details.get("outcome"), str(details.get("reason") or "")
    if outcome == "aborted" and _LIMIT.search(reason[:200]):
        return Stop(
            "limit",
            f'The turn was cut off by a limit ("{excerpt(reason)}") before the agent had finished.',
            (end,),
        )
    if outcome == "aborted":
        return Stop("interrupted", "The turn was stopped before the agent had finished.", (end,))
    if outcome == "error":
        why = excerpt(turn.error.message if turn.error else reason, 100) or "no reason given"
        return Stop("error", f"The turn ended in an error ({why}).", (turn.error or end,))
    return None


def _in_reply(turn: "Turn", reply: Message) -> Stop | None:
    if printed := _printed_call(turn, reply.text[:6000]):
        text = f"The reply prints a tool call as text ({excerpt(printed, 60)}), so it was never run."
        return Stop("printed_call", text, (reply,))
    last = _last_sentence(turn)
    latest = turn.steps[-1] if turn.steps else None
    if (
        latest
        and (latest.pending or latest.accepted or "delegate" in latest.kinds)
        and not last.endswith(":")
    ):
        return None  # something runs in the background, and will wake the agent
    if not (turn.steps or turn.follows_work):
        # The command may follow, written out where it should have been called.
        last = next((s for s in turn.said.sentences[-3:] if _STARTS_WORK.fullmatch(s.lower())), last)
    is_introduction = reply.text.rstrip().endswith("```") and not re.search(
        r"\b(?:run|check|start|try)", last
    )
    if _announces(last.lower()) and not is_introduction:
        return Stop(
            "announcement", f'The run ended just after the agent had said "{excerpt(last)}"', (reply,)
        )
    return None


def _printed_call(turn: "Turn", text: str) -> str | None:
    found = _CALL_MARKUP.search(text)
    if found:
        is_explained = "`" in text[: found.start()].replace("```", "") and bool(turn.steps or len(text) > 400)
        is_meant = not is_explained or _announces_a_call(text, found.start())
    else:
        found = _BARE_ARGUMENTS.search(text)
        is_meant = found is not None and _announces_a_call(text, found.start())
    return (
        text[found.start() :]
        if found and is_meant and not _WANTS_AN_EXAMPLE.search(turn.asked.plain[:400])
        else None
    )


def _announces_a_call(text: str, at: int) -> bool:
    return _WILL_ACT.search(text[max(0, at - 300) : at].lower().replace("’", "'")) is not None


def _announces(sentence: str) -> bool:
    found = _WILL_ACT.search(sentence) if len(sentence) < 250 else None
    if found is None or _CONDITIONAL.search(sentence):
        return False
    return found[1] not in _NO_WORK or (
        sentence.endswith(":") and found[1] in ("make", "use", "see", "get", "take")
    )


def _open_plan(turn: "Turn", reply: Message) -> Stop | None:
    plan = turn.plan
    if plan is None or not plan.open:
        return None
    left = f"{len(plan.open):,} of the {counted(len(plan.items), 'item')}"
    text = (
        f"The agent replied with {left} on its own to-do list still open, such as "
        f'"{excerpt(plan.open[0], 60)}".'
    )
    return Stop("open_plan", text, (plan.step.call, reply))


def _last_sentence(turn: "Turn") -> str:
    return "".join(turn.said.sentences[-1:])
