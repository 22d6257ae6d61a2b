"""What Claude Code's `system` and `attachment` lines say: compactions, retries, limits, tools and skills."""

from collections.abc import Iterator
from typing import Any

from critiqor.importer import ContextEvent, ErrorEvent, Event, RetryEvent, SkillEvent, StateTransition
from critiqor_adapters.claude_code.prompts import prompt_events
from critiqor_adapters.content import text_of
from critiqor_adapters.values import count, first, integer, label, mapping

_STOPS = {"max_turns_reached": "limit of max turns", "hook_stopped_continuation": "stopped by a hook"}


def system_events(line: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
    subtype = line.get("subtype")
    if subtype == "compact_boundary":
        sizes = mapping(first(line, "compactMetadata", "compact_metadata"))
        before, after = first(sizes, "preTokens", "pre_tokens"), first(sizes, "postTokens", "post_tokens")
        yield ContextEvent(
            action="compaction", tokens_before=count(before), tokens_after=count(after), **common
        )
    elif subtype in ("api_error", "api_retry"):
        error = mapping(line.get("error"))
        reason = text_of(first(error, "formatted", "message", "error") or line.get("error"))
        status = integer(error.get("status") or line.get("error_status"))
        yield ErrorEvent(origin="provider", message=reason, status_code=status, **common)
        attempt = (count(first(line, "retryAttempt", "attempt")) or 1) + 1
        yield RetryEvent(attempt=attempt, reason=reason, **common)
    elif subtype == "model_fallback":
        yield RetryEvent(
            reason=text_of(line.get("content")), model=label(line.get("fallbackModel")), **common
        )
    elif subtype == "init" and isinstance(line.get("tools"), list):
        yield ContextEvent(action="prompt", tools=list(map(label, line["tools"])), **common)


def attachment_events(line: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
    attachment = mapping(line.get("attachment"))
    kind = label(attachment.get("type"))
    if kind == "skill_listing" and attachment.get("isInitial") and attachment.get("names"):
        yield SkillEvent(action="offered", skills=list(map(label, attachment["names"])), **common)
    elif kind == "queued_command":  # typed while the agent was at work
        yield from prompt_events(text_of(attachment.get("prompt")), common)
    elif kind in _STOPS:
        yield StateTransition(
            state="turn_end", details={"outcome": "aborted", "reason": _STOPS[kind]}, **common
        )
