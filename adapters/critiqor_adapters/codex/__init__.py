"""OpenAI's Codex: its rollouts, stored and live."""
