"""The SDK's errors. Each is also the built-in kind that a caller would think to catch."""

from critiqor.errors import CritiqorError


class InvalidInput(CritiqorError, ValueError):
    pass


class UnsupportedAgent(CritiqorError, TypeError):
    pass


class CallRefused(CritiqorError):
    """The guard kept a tool from running. The message is written for the model."""


class RunStopped(CritiqorError):
    """The guard ended the run: its budget is spent, or it kept looping."""
