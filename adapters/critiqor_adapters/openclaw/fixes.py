"""Advice in OpenClaw's own settings and commands. It leaves out settings that are on by default."""

_PRUNE = (
    "With a provider other than Anthropic, set `agents.defaults.contextPruning.mode` to "
    '"cache-ttl" to drop old results.'
)
_SKILLS_CHECK = "`openclaw skills check` lists what skills lack."
_CACHE_TRACE = "`diagnostics.cacheTrace.enabled` records what changes."

FIXES = {
    "turn_limit": "Lower `agents.defaults.timeoutSeconds`, which is 48 hours unless set.",
    "subagent_limit": "Bound sub-agents with `agents.defaults.subagents.runTimeoutSeconds`.",
    "loop_guard": "Set `tools.loopDetection.enabled` to true, so that OpenClaw breaks such loops.",
    "peer_limit": "Narrow `tools.agentToAgent` to the agents that must talk.",
    "new_session": "Start a fresh session with `/new`.",
    "binary_text": "If the session now fails on every turn, use `/new`.",
    "compaction_thrash": "Lower `agents.defaults.compaction.keepRecentTokens` or "
    "`agents.defaults.bootstrapTotalMaxChars`, or start again with `/new`.",
    "context_overflow": "Turn on `agents.defaults.compaction.midTurnPrecheck.enabled`. If the session is "
    f"stuck, use `/new`. {_PRUNE}",
    "duplicate_message": "Run `openclaw update`, since repeated delivery is a fault of the channel or the "
    "runtime, and `/compact` the session.",
    "heartbeat_clutter": "Set `agents.defaults.heartbeat.isolatedSession` to true, and `/compact` this "
    "session.",
    "huge_result": f"`/compact` this session. `tools.web.fetch.maxCharsCap` limits fetched pages. {_PRUNE}",
    "repeated_read": f"`/compact` clears the copies. {_PRUNE}",
    "cache_churn": "Keep workspace files such as AGENTS.md and MEMORY.md, and text that plugins add, stable "
    f"during a session. {_CACHE_TRACE}",
    "stuck_cache": _CACHE_TRACE,
    "endless_session": 'Start afresh with `/new`. Set `session.reset.mode` to "idle" with '
    "`session.reset.idleMinutes`, or cap the history with "
    "`agents.defaults.compaction.maxActiveTranscriptBytes`.",
    "idle_heartbeats": "Set `agents.defaults.heartbeat.isolatedSession` and "
    "`agents.defaults.heartbeat.lightContext` to true, and name a cheap model in "
    '`agents.defaults.heartbeat.model`. Setting `agents.defaults.heartbeat.every` to "0m" stops them.',
    "retry_storm": "Add a model of another provider to `agents.defaults.model.fallbacks`, and shrink the "
    "prompt with `/compact` or `/new`.",
    "amnesia": "Keep standing rules in AGENTS.md and list their headings in "
    "`agents.defaults.compaction.postCompactionSections`. `agents.defaults.compaction.notifyUser` tells you "
    "when a compaction happens.",
    "dropped_task": "Raise `agents.defaults.compaction.keepRecentTokens` or "
    "`agents.defaults.compaction.recentTurnsPreserve`, so that the open turn survives.",
    "empty_summary": "Name a capable model in `agents.defaults.compaction.model`.",
    "memory_overwritten": "Tell the agent in AGENTS.md to append to memory files, and keep the workspace in "
    "git.",
    "memory_not_saved": "Make {file} writable for the agent: check its permissions, `tools.deny` and "
    "`agents.defaults.sandbox.workspaceAccess`. Then give the agent the facts again.",
    "recall_down": "Run `openclaw memory status` and check `memory.search.provider` and its key, or set "
    "`memory.search.fallback`. Then rebuild with `openclaw memory index --force`.",
    "stale_recall": "Run `openclaw memory index --force`, then check with `openclaw memory status` that "
    "{file} is indexed.",
    "unbacked_claim": "Check in `tools.profile` and `tools.deny` that the agent may use a tool for it.",
    "blocked_skill": "Review `tools.profile`, `tools.alsoAllow` and `tools.deny`, and the rules that "
    "`openclaw approvals get` shows.",
    "missing_setting": "Set {name} in `skills.entries.<key>.env` for {skill}, or in "
    f"`agents.defaults.sandbox.docker.env` for a sandbox. {_SKILLS_CHECK}",
    "missing_program": "Install `{name}` where the agent's commands run. If it is installed, add its folder "
    f"to `tools.exec.pathPrepend`. {_SKILLS_CHECK}",
    "skill_as_tool": "`tools.loopDetection.enabled` stops repeated calls to unknown tools.",
    "skill_not_offered": "Run `openclaw skills check` to see why `{skill}` is not loaded. Review "
    "`skills.load.extraDirs`, `agents.defaults.skills` and `skills.limits.maxSkillsPromptChars`, then start "
    "a new session.",
    "unreadable_skill": "See where the skill is with `openclaw skills info {skill}`. Put it in the "
    "workspace's skills folder, or review `tools.fs.workspaceOnly` and the sandbox if it must stay outside.",
    "empty_results": "Start a fresh session with `/new`, check for commands that await approval, and run "
    "`openclaw update`.",
    "idle_job": "Check its output, not its status: `cron.failureAlert` only covers runs that are recorded "
    "as failed.",
    "provider_errors": "Add a model of another provider to `agents.defaults.model.fallbacks`.",
    "provider_login": "`openclaw models status` shows the state of each login.",
    "runtime_crash": "`openclaw logs` shows what led up to it.",
    "silent_subagent": "Look at it with `/subagents list`, and set "
    "`agents.defaults.subagents.runTimeoutSeconds` so that a hung one ends with an error.",
    "failed_subagent": "Split the task, or raise `agents.defaults.subagents.runTimeoutSeconds`.",
    "stalled_tool": "Stop the turn with `/stop`. Set `agents.defaults.timeoutSeconds` for the turn and "
    "`tools.exec.timeoutSeconds` for commands.",
    "stalled_model": "Stop the turn with `/stop`. Set `models.providers.<id>.timeoutSeconds`, and name "
    "another model in `agents.defaults.model.fallbacks`.",
}


def _setting(*assignments: str) -> str:
    return " && ".join(f"openclaw config set {assignment}" for assignment in assignments)


_ISOLATE_HEARTBEATS = "agents.defaults.heartbeat.isolatedSession true"

COMMANDS = {
    "tool_loop": _setting("tools.loopDetection.enabled true"),
    "heartbeat_clutter": _setting(_ISOLATE_HEARTBEATS),
    "idle_heartbeats": _setting(_ISOLATE_HEARTBEATS, "agents.defaults.heartbeat.lightContext true"),
    "context_overflow": _setting("agents.defaults.compaction.midTurnPrecheck.enabled true"),
    "endless_session": _setting("session.reset.idleMinutes 120", "session.reset.mode idle"),
    "silent_subagent": _setting("agents.defaults.subagents.runTimeoutSeconds 1800"),
    "stall": _setting("agents.defaults.timeoutSeconds 3600"),
    "stale_recall": "openclaw memory index --force",
}
