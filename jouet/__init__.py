"""jouet gives coding agents a memory and guardrails, kept in git.

`docs/development/architecture.md` is the map.
"""

__version__ = "0.3.0"
