"""The Python SDK: record any agent's run, and evaluate it on the one engine."""
