"""This package installs jouet in the agents, removes it again, and checks on it.

Everything is first drawn up as a `plan.Plan` of file changes, which a command shows and applies.
`launcher` is the one file that hooks name, and `refresh` keeps up with an upgrade.
This package may import the rules and the foundations, but not the hook that it installs.
"""
