"""Code notes: claims about the code that know when they are stale.

A note is stored in `refs/jouet/notes` with the hashes of the code that it rests on. Whether it is
fresh is worked out for each worktree and never stored. Readers go through `index`, which loads no
git library, and writers through `store`.
"""
