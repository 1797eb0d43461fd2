"""This package compares requests and notes by meaning, with a small local embedding model.

Only the model's own process (`server`, `vectors` and `cross_encoder`) loads numpy or a model.
Everyone else asks it through `client`, which imports nothing heavy.
"""

from jouet.notes.semantic.client import Meaning, Pair, embed, pairs, rerank, similar

__all__ = ["Meaning", "Pair", "embed", "pairs", "rerank", "similar"]
