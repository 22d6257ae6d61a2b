"""The resident process that follows and guards every agent, and what `critiqor setup` changes for it."""
