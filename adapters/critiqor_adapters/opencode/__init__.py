"""OpenCode: its database of sessions, and their exports."""
