"""Who may see a run. Each visibility means one thing, at the index and on the dashboard."""

from typing import Literal

Visibility = Literal["private", "anonymous", "shared", "public", "public_benchmark_opt_in"]
Scope = Literal["tenant", "global", "public"]

MEANINGS: dict[Visibility, str] = {
    "private": "Only your own tenant sees the run, and it affects nothing that anyone else sees.",
    "anonymous": "The run adds to score and failure totals, and others never see its agent or tenant.",
    "shared": "Every tenant of the index sees the run's scores and failure types, under its agent's name.",
    "public": "Anyone who can reach the index sees the run's scores and failure types, with no key.",
    "public_benchmark_opt_in": "The run is public, and is ranked against other tenants on its benchmark.",
}
