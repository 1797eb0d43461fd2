"""What was true of a checkout when one session ended, and what has drifted when the next begins.

`write` and `pickup` are the two ways in. `record` is the data, `gather` and `processes` collect
it, `drift` compares it, `store` and `file` keep it, and `markdown` shows it.
"""
