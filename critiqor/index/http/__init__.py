"""The index's HTTP API."""
