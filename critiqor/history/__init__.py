"""Evaluations over time: saving, comparing, benchmarking, certifying and gating them."""
