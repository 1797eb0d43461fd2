"""What changed under a stale note, for a person to read."""

from __future__ import annotations

from jouet.checkout import Checkout
from jouet.learning.verify import versions
from jouet.notes.code import Code
from jouet.notes.listing import Shown


def diffs(checkout: Checkout, shown: Shown) -> dict[str, str]:
    """By pointer, for each change whose verified version git still has."""
    tree, note, found = Code(checkout.caller), shown.note, {}
    deps = {(shown.verdict.path_of(dep), dep.symbol): dep for dep in note.deps}
    for change in shown.verdict.changed:
        dep = deps[change.path, change.symbol]
        old = versions.verified(checkout, tree, dep, note.verified_commit)
        now = tree.text(change.path, change.symbol) or ""
        if old and (diff := old.diff(now)) is not None:
            found[change.pointer] = diff
    return found
