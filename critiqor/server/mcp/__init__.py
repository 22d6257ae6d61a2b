"""A read-only MCP server, so that the user's own agent can be asked about the runs."""
