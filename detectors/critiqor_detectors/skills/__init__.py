"""Skills that could not be found, read or followed."""
