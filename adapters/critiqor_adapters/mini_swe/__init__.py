"""mini-swe-agent's trajectories."""
