"""Advice in OpenCode's own settings and commands."""

_SKILL = "Check that .opencode/skills/{skill}/SKILL.md exists"

FIXES = {
    "turn_limit": "Cap the steps of a request with `agent.build.steps` in opencode.json.",
    "loop_guard": 'Set `permission.doom_loop` to "deny" in opencode.json, so that OpenCode refuses repeats.',
    "subagent_limit": "Give the sub-agent a `steps` limit under `agent` in opencode.json.",
    "new_session": "Start a fresh session with `/new`.",
    "binary_text": "If the session now fails on every turn, use `/undo` or `/new`.",
    "compaction_thrash": "Check the model's `limit.context` in opencode.json, and start again with `/new`.",
    "context_overflow": "Run `/compact` or `/new`, and raise `compaction.reserved` in opencode.json.",
    "huge_result": "Run `/compact` now, and lower `tool_output.max_bytes` in opencode.json.",
    "repeated_read": "`/compact` clears the copies.",
    "endless_session": "Use `/new` between tasks and `/compact` within long ones.",
    "retry_storm": "Shrink the prompt with `/compact`, or change model with `/models`.",
    "amnesia": "Put standing rules and facts in AGENTS.md, which compaction leaves alone.",
    "dropped_task": "Run `/compact` between tasks, so that none is cut in two.",
    "empty_summary": "Name a capable model in `agent.compaction.model` in opencode.json.",
    "blocked_skill": "Allow it under `permission` in opencode.json.",
    "skill_not_offered": f"{_SKILL}, and that `opencode debug skill` lists it.",
    "unreadable_skill": f"{_SKILL} and is readable.",
    "provider_errors": "Change model with `/models`.",
    "provider_login": "Log in again with `/connect`.",
    "stalled_tool": "Answer any permission prompt, or press Esc twice and send the request again.",
    "stalled_model": "Press Esc twice and send the request again.",
}
