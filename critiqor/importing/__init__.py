"""Turning logs that already exist into runs."""
