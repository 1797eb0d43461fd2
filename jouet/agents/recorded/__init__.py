"""This package reads the sessions that any other agent sends through `jouet record`."""
