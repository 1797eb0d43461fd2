"""This package turns the context proxy on and off, and keeps it from stranding an agent.

`switching` edits the agents' settings, `process` starts and stops the server, and `supervising` is
what the hooks do before a prompt. The server itself is `jouet.proxy`.
"""
