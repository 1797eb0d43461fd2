"""Following a dep to the file that holds it now.

`following` answers from the cache while `worktree_state` shows no change, and otherwise has
`tracing` search git. `at_edit` is the little of this that a hook has time for.
"""
