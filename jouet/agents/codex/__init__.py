"""This package has the code that only Codex needs."""
