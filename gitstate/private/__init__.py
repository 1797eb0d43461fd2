"""The private store: a bare repository inside the git dir, which no git command of the user's sees.

`store` is that repository. `spare` keeps a copy of each collection in it, and `recovery` puts
right what was lost, left half done, or stored in the project's own refs.
"""
