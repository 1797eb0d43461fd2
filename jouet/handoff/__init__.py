"""This package records a checkout as a session ends, and tells the next what has changed.

`write` and `pickup` are the ways in, and `record` is the data. `gather` and `processes` collect it,
`drift` compares it, `store` keeps it, and `markdown` and `session_start` show it.
`saving` and `restoring` carry unpushed work, `words` quotes the session, and `worktrees` is the
overview of who works where.
"""
