"""The built-in evaluators. They load by entry point, like anyone else's."""
