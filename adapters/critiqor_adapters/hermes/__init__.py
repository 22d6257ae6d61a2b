"""Hermes Agent: its database of sessions, and their exports."""
