"""This package records a checkout as a session ends, and tells the next what has changed.

`write`, `automatic` and `pickup` are the ways in, and `record` is the data. `compose` collects it
from `gather`, `processes` and `activity`; `drift` compares it; `store` and `file` keep it; and
`markdown`, `report` and `briefing` show it.
"""
