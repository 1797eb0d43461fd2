"""What changed under a stale note, for a person to read."""

from __future__ import annotations

from difflib import unified_diff

from jouet.checkout import Checkout
from jouet.learning.verify import evidence, versions
from jouet.notes.code import Code
from jouet.notes.listing import Shown
from jouet.redact import redact


def diffs(checkout: Checkout, shown: Shown) -> dict[str, str]:
    """By pointer, for each change whose verified version git still has."""
    tree, note, found = Code(checkout.caller), shown.note, {}
    moved = {move.dep: move.path for move in shown.verdict.moved}
    deps = {(moved.get(dep, dep.path), dep.symbol): dep for dep in note.deps}
    for change in shown.verdict.changed:
        dep = deps[change.path, change.symbol]
        old = versions.verified(checkout, tree, dep, note.verified_commit)
        now = tree.text(change.path, change.symbol) or ""
        if old and max(len(old.text), len(now)) <= evidence.MAX_DIFFED_CHARACTERS:
            before, after = (redact(text).splitlines() for text in (old.text, now))
            found[change.pointer] = "\n".join(list(unified_diff(before, after, lineterm=""))[2:])
    return found
