"""A memory and guardrails for coding agents, kept in git. `docs/architecture.md` is the map."""

__version__ = "0.2.0"
