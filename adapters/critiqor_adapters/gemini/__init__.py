"""Gemini CLI: its recorded chats, stored and live."""
