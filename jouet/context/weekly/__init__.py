"""This package suggests one cut of the context a week, in a session.

`offer` prepares it in the background and takes the answer. `session_start` is all that hooks load.
"""
