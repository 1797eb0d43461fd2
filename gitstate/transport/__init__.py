"""This package carries collections and snapshots to and from a remote.

A remote has a history of its own, so no local commit is ever pushed. `run` is the interface, and
`rounds` repeats the fetch and push. `one_collection` does the merge: it finds the base with
`shared_versions`, `clocks` and `remote_history`, and `validate` says what may cross.
"""
