"""What a bare `jouet` says: how things stand here, and what is worth running now.

It looks at the other features, asks no remote and writes nothing, not even a cache.
"""
