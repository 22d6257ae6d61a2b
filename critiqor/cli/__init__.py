"""The command line. It parses and prints; heavy modules are imported inside the commands."""
