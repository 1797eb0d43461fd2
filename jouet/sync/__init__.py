"""Carrying a person's rules, and a repository's state, through any git remote."""
