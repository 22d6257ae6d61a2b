"""Faults of what the agent runs on: its provider, tools, scheduler and sub-agents."""
