"""This package finds and reads the agents' past sessions, and works out what they cost."""
