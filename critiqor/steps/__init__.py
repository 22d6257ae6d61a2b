"""What a tool call and its result mean: what was asked, whether it failed, and whether it is a repeat."""

from critiqor.steps.step import Step

__all__ = ["Step"]
