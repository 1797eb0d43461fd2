"""One suggestion a week, put to the user in a session.

`preparing` writes it in a detached process, `telling` is all that a hook loads, and `answering`
takes the reply.
"""
