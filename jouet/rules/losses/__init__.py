"""The uncommitted work that a git command would destroy, and saving it first.

`intent` and `folder` read the command and run nothing. `work` asks git about one worktree,
`survey` puts the two together for a whole line, and `rescue` saves what it found.
"""
