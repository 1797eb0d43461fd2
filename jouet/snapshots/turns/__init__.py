"""This package records what each turn of an agent changed in a worktree.

`open_turns` and `calls` run in the tool hooks, so they import nothing heavy. `recording` takes the
checkpoints and compares them, `head_moves` reads what became of HEAD, and `history` is what
features read.
"""
