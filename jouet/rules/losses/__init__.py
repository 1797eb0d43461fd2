"""The uncommitted work that a git command would destroy, and saving it first.

All of a worktree's work is saved before any command that may discard some. The exact analysis only
decides what the warning names, what gets room first, and what a restore brings back by default.

`risk`, `intent` and `folder` read the command and run nothing. `work` asks git about one worktree,
`earlier` allows for the commands that come first, `survey` puts these together for a whole line,
and `rescue` saves.
"""
