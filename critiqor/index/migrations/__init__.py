"""Alembic migrations. `critiqor.index.database` runs them when it opens an older index."""
