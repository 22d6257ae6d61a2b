"""The local dashboard server."""
