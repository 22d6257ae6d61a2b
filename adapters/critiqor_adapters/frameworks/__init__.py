"""Hooks into agent frameworks. A framework is imported only when one of its agents is met."""
