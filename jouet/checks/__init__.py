"""This package records test, lint and build runs: what ran, how it ended, on which files.

The tool hooks use `runs`, `find_in_command`, `fingerprint` and `inbox`, which load neither dulwich
nor msgspec. `receipts` is for everyone else.
"""
