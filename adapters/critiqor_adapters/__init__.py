"""One adapter for each source of events: importers, live sources and framework hooks."""
