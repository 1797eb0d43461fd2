"""Receipts of test, lint and build runs: what ran, how it ended, and on which tree.

The tool hooks use `runs`, `reading`, `spelling`, `trees` and `inbox`, which load neither dulwich
nor msgspec. `receipts` is for everyone else.
"""
