"""This package shows what agents' turns changed, and takes a turn back.

`timeline` lists the turns and their diffs, `refusals` says when a turn can't be undone, and
`take_back` undoes one. `snapshots.turns` records them.
"""
