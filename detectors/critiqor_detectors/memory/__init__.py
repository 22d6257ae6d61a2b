"""What the agent was told and no longer knows."""
