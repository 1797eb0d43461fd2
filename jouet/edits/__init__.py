"""This package changes files that a user owns, and leaves every other byte as it was."""
