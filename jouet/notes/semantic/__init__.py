"""This package compares requests with notes and past turns by meaning, with a small local model.

Only the model's own process (`server` and `vectors`) loads numpy or the model. Everyone else asks
it through `client`, which imports nothing heavy.
"""

from jouet.notes.semantic.client import Meaning, Pair, embed, for_recall, pairs, similar

__all__ = ["Meaning", "Pair", "embed", "for_recall", "pairs", "similar"]
