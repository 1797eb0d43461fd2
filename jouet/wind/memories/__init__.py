"""Keeping agents' memories current: what each depends on, and whether that still holds.

`listing` reads them, `claims` finds what they depend on, and `upkeep` checks it and leaves notes.
Nothing here writes to a memory.
"""
