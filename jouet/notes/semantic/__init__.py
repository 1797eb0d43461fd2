"""This package compares requests and notes by meaning, with a small local embedding model.

Only the model's own process (`server` and `vectors`) loads numpy or the model. Everyone else asks
it through `client`, which imports nothing heavy.
"""

from jouet.notes.semantic.client import Meaning, Pair, embed, pairs, similar

__all__ = ["Meaning", "Pair", "embed", "pairs", "similar"]
