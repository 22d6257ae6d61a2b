"""OpenClaw: launching it with the plugin, following its Gateway, and reading its stored sessions."""
