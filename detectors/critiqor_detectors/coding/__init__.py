"""Work on code: whether it was finished, proved and honest."""
