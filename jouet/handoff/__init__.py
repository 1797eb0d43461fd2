"""What was true of a checkout when one session ended, and what has drifted when the next begins.

`write`, `automatic` and `pickup` are the ways in, and `record` is the data. `compose` collects it
from `gather`, `processes` and `activity`; `drift` compares it; `store` and `file` keep it; and
`markdown`, `report` and `briefing` show it.
"""
