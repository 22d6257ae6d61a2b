"""A run as one document, to read or to send on: HTML, Markdown or JSON."""
