"""What an event says on one line of the evidence list."""

import json
from typing import Any, Literal, NamedTuple

from critiqor import events
from critiqor.facts import Step
from critiqor.wording import counted, excerpt

LONGEST_TEXT = 200
PROGRESS_STATES = ("turn_start", "model_start", "tool_update", "tick")
"""They outnumber all else and say little, so the list leaves them out unless asked."""

Kind = Literal[
    "tool", "message", "model", "memory", "skill", "context", "error", "guard", "critic", "state", "progress"
]


class Line(NamedTuple):
    kind: Kind
    label: str
    text: str = ""
    result: str | None = None
    failed: bool = False
    duration_ms: float | None = None

    @property
    def as_shown(self) -> str:
        return f"{self.label} {self.text}" + (f" → {self.result}" if self.result else "")


def line_of_step(step: Step) -> Line:
    output = step.output
    result = excerpt(output.text, LONGEST_TEXT) or ("" if output.attachments else "no output")
    if output.attachments:
        result = f"{result} [{counted(output.attachments, 'attachment')}]".lstrip()
    return line_of(step.call)._replace(result=result, failed=step.failed, duration_ms=output.duration_ms)


def line_of(event: events.Event) -> Line:
    match event:
        case events.ToolCallEvent():
            return Line("tool", excerpt(event.tool), _brief(event.args))
        case events.TokenUsage():
            tokens = f"{event.prompt_tokens:,} in, {event.output:,} out"
            return Line("model", "Model call", _joined(event.model, tokens), duration_ms=event.duration_ms)
        case events.Message():
            return Line("message", _speaker(event), excerpt(event.text, LONGEST_TEXT))
        case events.StateTransition():
            return _state_line(event)
        case events.MemoryEvent():
            result = event.status.replace("_", " ") if event.hits is None else counted(event.hits, "hit")
            failed = event.status in ("unavailable", "error")
            return Line("memory", f"Memory {event.action}", _joined(event.query, event.path), result, failed)
        case events.SkillEvent():
            label = "Skills offered" if event.action == "offered" else "Skill read"
            return Line("skill", label, _joined(", ".join(event.skills)), failed=event.status == "error")
        case events.ContextEvent():
            return _context_line(event)
        case events.RetryEvent():
            return Line("error", "Retry", _joined(event.model, event.reason))
        case events.ErrorEvent():
            label = f"{event.origin.capitalize()} error"
            return Line("error", label, _joined(event.status_code, event.message), failed=True)
    return Line("state", event.type)


def _speaker(message: events.Message) -> str:
    """In a chat between several agents, "Assistant" would not say which."""
    if message.role == "assistant" and message.agent and message.agent != "main":
        return excerpt(message.agent)
    return message.role.capitalize()


def _state_line(event: events.StateTransition) -> Line:
    state, details = event.state, event.details
    label = excerpt(state.replace("_", " ").capitalize())
    if state in PROGRESS_STATES:
        return Line("progress", label, _pairs(details))
    if state.startswith(("guard_", "budget_")):
        dry_run = "dry run" if details.get("dry_run") else None
        acted = state in ("guard_blocked", "guard_stopped") and not dry_run
        return Line(
            "guard",
            label,
            _joined(dry_run, details.get("reason") or details.get("summary") or _pairs(details)),
            failed=acted,
        )
    if state == "critic_verdict":
        score = "not judged" if details.get("score") is None else f"{_text(details['score'])} of 10"
        return Line("critic", label, _joined(score, details.get("suggestion")))
    if state.startswith(("critic_", "guardrail_")):
        return Line("critic", label, _pairs(details), failed=bool(details.get("blocked")))
    failed = state == "capture_gap" or details.get("outcome") in ("error", "aborted")
    return Line("state", label, _pairs(details), failed=failed)


def _context_line(event: events.ContextEvent) -> Line:
    label = {"prompt": "Prompt built", "compaction": "Compaction", "reset": "Context reset"}[event.action]
    before, after = event.tokens_before, event.tokens_after
    return Line(
        "context",
        label,
        _joined(
            f"{before:,} to {after:,} tokens" if before and after is not None else None,
            event.messages and counted(event.messages, "message"),
            event.tools and counted(len(event.tools), "tool"),
            event.summary,
        ),
    )


def _brief(args: Any) -> str:
    if isinstance(args, dict):
        return _text(*args.values()) if len(args) == 1 else _pairs(args)
    return "" if args is None else _text(args)


def _pairs(fields: dict[str, Any]) -> str:
    return _joined(*(f"{name}: {_text(value)}" for name, value in fields.items() if value is not None))


def _text(value: Any) -> str:
    return excerpt(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), LONGEST_TEXT)


def _joined(*parts: object) -> str:
    return excerpt(" · ".join(str(part) for part in parts if part), LONGEST_TEXT)
