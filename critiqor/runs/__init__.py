"""Run folders: evidence, sealing, finalizing and listing."""
