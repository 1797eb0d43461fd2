"""This package offers proven rules and ideas to others, after the user says yes.

`proven` makes an `Idea` of a rule, and `signals` makes them of what jouet sees of itself. `drafts`
turns one into the exact text, through `anonymity`. Only `posting` reaches the network, and only
`suggestion` is imported by a hook.
"""
