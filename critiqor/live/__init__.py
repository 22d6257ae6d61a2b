"""The live pipeline: tail, normalizer, engine and broadcast, run by an anyio supervisor."""
