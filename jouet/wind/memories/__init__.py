"""This package checks whether the agents' own memory files still hold.

`listing` reads them, `claims` finds what they depend on, and `checking` checks it and leaves
notes. Nothing here writes to a memory.
"""
