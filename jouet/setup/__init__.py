"""Installing jouet in the agents, taking it out again, and checking on it.

Everything is first drawn up as a `plan.Plan` of file changes, which a door shows and applies.
This package may import the rules and the foundations, but not the hook that it installs.
"""
