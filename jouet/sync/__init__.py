"""Carrying a person's rules, and a repository's state, through any git remote."""

OPT_IN = "jouet/sync.json"  # In the common git dir. Hooks test for it without reading it.
