"""The guard: it decides for every agent, and knows none of them."""
