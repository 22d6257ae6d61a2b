"""Advice in Codex's own settings and commands."""

_SKILL = "Check that .agents/skills/{skill}/SKILL.md exists, in the project or your home folder"

FIXES = {
    "new_session": "Start a fresh session with `/new`.",
    "binary_text": "If the session now fails on every turn, use `/new`.",
    "compaction_thrash": "Raise `model_auto_compact_token_limit` in config.toml if it is set, shorten "
    "AGENTS.md, and start again with `/new`.",
    "context_overflow": "Run `/compact` or `/new`, and lower `model_auto_compact_token_limit` in "
    "config.toml.",
    "huge_result": "Run `/compact` now, and lower `tool_output_token_limit` in config.toml.",
    "repeated_read": "`/compact` clears the copies.",
    "endless_session": "Use `/new` between tasks and `/compact` within long ones.",
    "retry_storm": "Shrink the prompt with `/compact`, or change model with `/model`.",
    "amnesia": "Put standing rules and facts in AGENTS.md, which is loaded again after compaction.",
    "dropped_task": "Run `/compact` between tasks, so that none is cut in two.",
    "empty_summary": "Say what a summary must keep in `compact_prompt` in config.toml.",
    "blocked_skill": "Allow it with `/permissions`.",
    "skill_not_offered": f"{_SKILL}, and that `/skills` lists it.",
    "unreadable_skill": f"{_SKILL}, and is readable.",
    "missing_setting": "Set {name} before you start Codex, and check that `shell_environment_policy` in "
    "config.toml lets it through.",
    "provider_errors": "Change model with `/model`. `codex doctor` checks the connection.",
    "provider_login": "Run `codex login`.",
    "runtime_crash": "Run `codex doctor`, then `codex resume --last`.",
    "stalled_tool": "Answer any approval prompt, or press Esc. `/ps` lists the commands that still run.",
    "stalled_model": "Press Esc and send the request again.",
}
