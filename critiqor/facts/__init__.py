"""What events mean, worked out once for every detector. Facts are derived, and never stored."""

from critiqor.facts.step import Step

__all__ = ["Step"]
