"""Offering rules and ideas to others, after a yes."""
