"""This package decides when old parts of a conversation are cleared, and what that saves.

The proxy and the `replay` of past sessions both ask `policy`. `estimate` adds the replays up, and
`usage` holds what the proxy really did.
"""
