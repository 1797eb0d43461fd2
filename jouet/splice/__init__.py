"""Changing one value in a file that a user owns, and leaving every other byte as it was."""
