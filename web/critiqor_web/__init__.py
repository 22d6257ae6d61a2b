"""The built dashboard page, in `static/`."""
