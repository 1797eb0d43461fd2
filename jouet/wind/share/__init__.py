"""This package offers proven rules and ideas to others, after the user says yes.

`ready` makes an `Idea` of a proven rule, and `signals` makes them of what jouet sees of itself.
`posting` writes the exact text, through `anonymity`, and alone reaches the network. Only
`suggestion` is imported by a hook.
"""
