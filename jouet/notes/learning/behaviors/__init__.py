"""This package handles behaviors, which are notes that say what the code must do.

Before a merge the behavior is the truth, and code that breaks it is called out. After the merge
the code is the truth, and the behavior is revised. Only a person makes one: a model's draft counts
for nothing until it is accepted.
"""
