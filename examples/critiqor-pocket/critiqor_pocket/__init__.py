"""Pocket, a made-up agent."""
