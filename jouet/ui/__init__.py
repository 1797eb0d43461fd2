"""This package serves the local page, which calls the same functions as the commands.

`server` listens, `access` admits, `app` routes, and each module in `tabs` is one tab.
"""
