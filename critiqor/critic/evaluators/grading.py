"""Putting one question about a case to a judge model."""

from typing import Any

from critiqor.critic.evaluator import Case, Entry, Outcome
from critiqor.critic.judging import SCORE, TEXT, NotJudged, judge, score_in, text_in
from critiqor.critic.model import Model
from critiqor.critic.reviewer import PASS_MARK
from critiqor.masking import mask

ROOM = 60_000
SHORTEST_ENTRY = 300
REPLY_FORM = (
    "Score it from 1 (not at all) to 10 (fully); 7 or more is a pass. Text marked […] was left out: do not "
    'hold its absence against the agent.\nReply with only this JSON object: {"reason": <one or two '
    'sentences>, "score": <1-10>}'
)


def graded(model: Model, question: str, case: Case, entries: list[Entry], **more: Any) -> Outcome:
    material = {"transcript": _fitted(entries), **{name: value for name, value in more.items() if value}}
    if not case.complete:
        material["note"] = "This is only the first request and the end of a long run."
    found = judge(
        model,
        f"You review the work of an AI agent. {question} {REPLY_FORM}",
        material,
        lambda fields: (score_in(fields, "score"), text_in(fields, "reason")),
        {"reason": TEXT, "score": SCORE},
    )
    if isinstance(found, NotJudged):
        return Outcome("not_judged", found.reason)
    score, reason = found
    return Outcome("passed" if score >= PASS_MARK else "failed", reason, score / 10, case.of("reply")[-1:])


def _fitted(entries: list[Entry]) -> list[dict[str, str]]:
    """The longest entries are shortened first; after that, the middle of the run is left out."""
    half = ROOM // SHORTEST_ENTRY // 2
    if len(entries) > 2 * half:
        entries = [*entries[:half], Entry("note", "[…]"), *entries[-half:]]
    limit = ROOM
    while limit > SHORTEST_ENTRY and sum(min(len(entry.text), limit) for entry in entries) > ROOM:
        limit = limit * 3 // 4
    return [
        {"kind": e.kind, **({"tool": e.tool} if e.tool else {}), "text": _cut(mask(e.text)[0], limit)}
        for e in entries
    ]


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"
