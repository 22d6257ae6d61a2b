"""The Agent Trajectory Interchange Format, in which Harbor records any agent."""
