"""Advice in Gemini CLI's own settings and commands."""

_SKILL = "Check that .gemini/skills/{skill}/SKILL.md exists, in the project or your home folder"

FIXES = {
    "turn_limit": "Cap unattended runs with `model.maxSessionTurns` in settings.json.",
    "subagent_limit": "Lower `max_turns` in the sub-agent's definition.",
    "new_session": "Start a fresh session with `/clear`.",
    "binary_text": "If the session now fails on every turn, use `/rewind` or `/clear`.",
    "compaction_thrash": "Raise `model.compressionThreshold` in settings.json, see with `/memory show` what "
    "stays in the window, and start again with `/clear`.",
    "context_overflow": "Run `/compress` or `/clear`, and lower `model.compressionThreshold` in "
    "settings.json.",
    "huge_result": "Run `/compress` now, and lower `tools.truncateToolOutputThreshold` in settings.json.",
    "repeated_read": "`/compress` clears the copies.",
    "endless_session": "Use `/clear` between tasks and `/compress` within long ones.",
    "retry_storm": "Shrink the prompt with `/compress`, or change model with `/model`.",
    "amnesia": "Put standing rules and facts in GEMINI.md, which compression leaves alone.",
    "dropped_task": "Run `/compress` between tasks, so that none is cut in two.",
    "blocked_skill": "`/policies list` shows the rule that refuses it.",
    "skill_not_offered": f"{_SKILL}, then run `/skills reload`.",
    "unreadable_skill": f"{_SKILL}, and is readable.",
    "provider_errors": "Change model with `/model`.",
    "provider_login": "Use `/auth`.",
    "stalled_tool": "Answer any permission prompt, or press Esc. `tools.shell.inactivityTimeout` in "
    "settings.json ends silent commands.",
    "stalled_model": "Press Esc and send the request again.",
}
