"""Tells you why your AI agent went wrong, while it is going wrong."""
