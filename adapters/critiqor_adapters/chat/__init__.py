"""Conversations stored as lists of messages."""
