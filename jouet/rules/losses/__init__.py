"""The uncommitted work that a git command would destroy, and saving it first.

`intent` and `folder` read the command and run nothing. `work` asks git about one worktree,
`earlier` allows for the commands that come first, `survey` puts these together for a whole line,
and `rescue` saves what it found.
"""
