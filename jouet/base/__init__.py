"""This package holds the plumbing that every other package uses. It imports none of them."""
