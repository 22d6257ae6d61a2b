"""Secrets, personal data and hostile text."""
