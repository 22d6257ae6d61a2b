"""Telling the user, wherever they are. Nothing is sent unless `critiqor.toml` names a destination."""
