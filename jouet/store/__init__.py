"""This package stores jouet's state in git: a repository's records, and the user's config."""
