"""Money spent for nothing."""
