"""What fills the context, and what happens when it is full."""
