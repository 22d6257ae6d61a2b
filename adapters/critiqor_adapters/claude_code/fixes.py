"""Advice in Claude Code's own settings and commands."""

_STALLED = "Answer any permission prompt, or press Esc and send the request again."

FIXES = {
    "turn_limit": "Cap unattended runs with `--max-turns`.",
    "new_session": "Start a fresh session with `/clear`.",
    "binary_text": "If the session now fails on every turn, use `/rewind` or `/clear`.",
    "compaction_thrash": "See with `/context` what stays in the window, trim it, and start again with "
    "`/clear`.",
    "context_overflow": "Run `/compact` or `/clear`, and leave bulky reading to sub-agents.",
    "huge_result": "Run `/compact` now, and leave bulky reading to a sub-agent.",
    "repeated_read": "`/compact` clears the copies.",
    "cache_churn": "Look for hooks or MCP servers that change the system prompt or the tool list, and "
    "update Claude Code.",
    "endless_session": "Use `/clear` between tasks and `/compact` within long ones.",
    "retry_storm": "Shrink the prompt with `/compact`, or change model with `/model`.",
    "amnesia": "Put standing rules and facts in CLAUDE.md, which is loaded again after compaction.",
    "dropped_task": "Run `/compact` between tasks, so that none is cut in two.",
    "empty_summary": "Next time, run `/compact` with instructions on what to keep.",
    "memory_overwritten": "Tell the agent in CLAUDE.md to edit memory files and never to write them whole.",
    "blocked_skill": "Add a rule with `/permissions`.",
    "skill_not_offered": "Check that .claude/skills/{skill}/SKILL.md exists and has a description, then "
    "start a new session.",
    "unreadable_skill": "Check that .claude/skills/{skill}/SKILL.md exists, in the project or your home "
    "folder, and is readable.",
    "provider_errors": "Change model with `/model`, or start with `--fallback-model`.",
    "provider_login": "Use `/login`.",
    "stalled_tool": _STALLED,
    "stalled_model": _STALLED,
}
