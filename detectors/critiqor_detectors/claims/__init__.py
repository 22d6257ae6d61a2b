"""The reply, weighed against what the turn shows."""
