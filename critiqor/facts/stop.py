"""Whether a turn ended before its work did, and how."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from critiqor.events import Event, Message
from critiqor.facts.last_words import announcement, breaks_off, printed_call
from critiqor.facts.plan import Plan
from critiqor.facts.prose import Prose
from critiqor.lazy_regex import regex
from critiqor.wording import counted, excerpt

if TYPE_CHECKING:
    from critiqor.facts.turn import Turn

StopKind = Literal[
    "interrupted", "limit", "error", "no_reply", "printed_call", "announcement", "open_plan", "empty_handed"
]

_LIMIT = regex(r"\bmax|_max|limit|timed? ?out|budget|too many", re.IGNORECASE)
_TO_CHECK = regex(r"(?:re-?)?(?:run|test|verify|validate|check|confirm)\b", re.IGNORECASE)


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
        empty = Stop("empty_handed", "The agent finished, and what it handed in was empty.", (end,))
        return None if str(end.details["submission"] or "").strip() else empty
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
    has_worked = bool(turn.steps or turn.follows_work)
    if printed := printed_call(turn.said, turn.asked, has_worked=bool(turn.steps)):
        text = f"The reply prints a tool call as text ({excerpt(printed, 60)}), so it was never run."
        return Stop("printed_call", text, (reply,))
    said = announcement(turn.said, has_worked=has_worked)
    latest = turn.steps[-1] if turn.steps else None
    will_be_woken = latest and (latest.pending or latest.accepted or "delegate" in latest.kinds)
    if said and (said.endswith(":") or not will_be_woken):
        return Stop(
            "announcement", f'The run ended just after the agent had said "{excerpt(said)}"', (reply,)
        )
    if latest and "send" not in latest.kinds and breaks_off(turn.said):
        return Stop(
            "no_reply", f'The reply breaks off in the middle: "…{excerpt(reply.text[-60:])}"', (reply,)
        )
    return None


def _open_plan(turn: "Turn", reply: Message) -> Stop | None:
    plan = turn.plan
    if plan is None or not plan.open or _is_the_answer(plan, turn) or _lacks_only_a_tick(plan, turn):
        return None
    left = f"{len(plan.open):,} of the {counted(len(plan.items), 'item')}"
    text = (
        f"The agent replied with {left} on its own to-do list still open, such as "
        f'"{excerpt(plan.open[0], 60)}".'
    )
    return Stop("open_plan", text, (plan.step.call, reply))


def _is_the_answer(plan: Plan, turn: "Turn") -> bool:
    """The user asked for a plan, and none of it has been begun."""
    return (
        not turn.edits and len(plan.open) == len(plan.items) and "plan" in Prose(turn.asked.text[:300]).terms
    )


def _lacks_only_a_tick(plan: Plan, turn: "Turn") -> bool:
    """The one open item is to check the work, and a check has passed since."""
    last = turn.checks[-1] if turn.checks else None
    has_passed = last and not last.trouble and last.call.seq > plan.step.call.seq
    return bool(has_passed and len(plan.open) == 1 and _TO_CHECK.match(plan.open[0]))


def _last_sentence(turn: "Turn") -> str:
    return "".join(turn.said.sentences[-1:])
