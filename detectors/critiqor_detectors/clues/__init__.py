"""How the memory, context, cost and skill detectors read events, whatever a source left out."""
