"""This package compares requests with notes and past turns by meaning, with a small local model.

Only the model's own process (`server`, `vectors` and `cross_encoder`) loads numpy or a model.
Everyone else asks it through `client`, which imports nothing heavy.
"""

from jouet.notes.semantic.client import Meaning, Pair, embed, for_recall, pairs, rerank, similar

__all__ = ["Meaning", "Pair", "embed", "for_recall", "pairs", "rerank", "similar"]
