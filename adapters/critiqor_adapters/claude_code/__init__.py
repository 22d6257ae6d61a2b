"""Claude Code's transcripts, stored and live."""
