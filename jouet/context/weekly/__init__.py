"""This package suggests one cut of the context a week, in a session.

`preparing` writes it in a detached process, `telling` is all that a hook loads, and `answering`
takes the reply.
"""
