"""Reading other programs' files: bytes, then lines, then records."""
