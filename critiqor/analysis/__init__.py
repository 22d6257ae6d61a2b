"""From events to a diagnosis. Pure and synchronous: no clock, no I/O."""
