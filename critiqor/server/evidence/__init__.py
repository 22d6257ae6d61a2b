"""The evidence of a run as the page lists it: in rows, searchable, with loops folded."""
