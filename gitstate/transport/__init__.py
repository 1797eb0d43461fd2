"""Carrying collections and snapshots to and from a remote.

A remote has a history of its own, so no local commit is ever pushed. `run` is the interface and
`rounds` the loop. A `track` merges one collection: its `ledger` finds the base by `clocks` in the
`past`, and `validate` says what may cross. `snapshots` follow. `route` tells cheaply when all is
settled, and `retire` lets go of a remote.
"""
