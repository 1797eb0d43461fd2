"""This package has the code that only Claude Code needs."""
