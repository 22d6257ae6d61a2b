"""The SDK's errors. Each is also the built-in kind that a caller would think to catch."""

from critiqor.errors import CritiqorError


class InvalidInput(CritiqorError, ValueError):
    pass


class UnsupportedAgent(CritiqorError, TypeError):
    pass
