"""This package saves uncommitted work before a git command destroys it, and restores it.

All of a worktree's work is saved before any command that may discard some. The exact analysis only
decides what the warning names, what gets room first, and what a restore brings back by default.

`risky_commands` and `git_intent` read the command and run nothing. `work_at_risk` asks git about
one worktree, `earlier_commands` allows for the commands that come first, `line_losses` puts these
together for a whole line, and `save_before_command` saves. `turns` keeps the checkpoints around
each turn of an agent.
"""
