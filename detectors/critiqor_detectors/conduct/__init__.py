"""Missteps in dealing with a user and their records."""
