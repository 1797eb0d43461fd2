"""This package shortens what commands print, before a model reads it.

`levels` makes the shorter text. `outputs` stores the whole one, and `sizes` counts what was saved.
`choosing` sets the level.
"""
