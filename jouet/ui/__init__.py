"""The local page: a door that calls the same functions as the commands, and draws their answers.

`server` listens, `guard` admits, `app` routes, and each module in `tabs` is one tab.
"""
