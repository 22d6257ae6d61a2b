"""Advice in Hermes' own settings and commands."""

FIXES = {
    "turn_limit": "Lower `agent.max_turns` in config.yaml.",
    "loop_guard": "Set `tool_loop_guardrails.hard_stop_enabled` to true in config.yaml, so that Hermes "
    "breaks such loops.",
    "subagent_limit": "Lower `delegation.max_iterations` in config.yaml, or set "
    "`delegation.child_timeout_seconds`.",
    "new_session": "Start a fresh session with `/new`.",
    "binary_text": "If the session now fails on every turn, use `/undo` or `/new`.",
    "compaction_thrash": "Lower `compression.protect_last_n` in config.yaml, or start again with `/new`.",
    "context_overflow": "Run `/compress` or `/new`, and check `model.context_length` in config.yaml.",
    "huge_result": "Run `/compress` now, and lower `tool_output.max_bytes` and `file_read_max_chars` in "
    "config.yaml.",
    "repeated_read": "`/compress` clears the copies.",
    "endless_session": "Use `/new` between tasks and `/compress` within long ones.",
    "retry_storm": "Shrink the prompt with `/compress`, or change model with `/model`.",
    "amnesia": "Put standing rules in AGENTS.md or SOUL.md, which compression leaves alone.",
    "dropped_task": "Raise `compression.protect_last_n` in config.yaml, so that the open turn survives.",
    "empty_summary": "Name a capable model in `auxiliary.compression.model` in config.yaml.",
    "blocked_skill": "Switch the tools that it needs on with `hermes tools`.",
    "skill_not_offered": "Check that `hermes skills list` shows {skill}, then run `/reload-skills`.",
    "unreadable_skill": "Check that `hermes skills list` shows {skill}, and that its SKILL.md is readable.",
    "missing_setting": "Set {name} in ~/.hermes/.env, and list it in `terminal.env_passthrough` in "
    "config.yaml.",
    "provider_errors": "Add a model of another provider to `fallback_providers` in config.yaml.",
    "provider_login": "Log in again with `hermes model`. `hermes doctor` checks the keys.",
    "runtime_crash": "Run `hermes doctor`, and read `hermes logs`.",
    "stalled_tool": "Answer any request for approval, or use `/stop` and `/retry`.",
    "stalled_model": "Use `/stop` and `/retry`.",
}
