"""What turns up in the digests of several sessions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from jouet.wind.digest.model import Digest, Item, Shared, Sighting


def shared(digests: Sequence[Digest]) -> list[Shared]:
    seen: defaultdict[tuple[str, str, str], dict[str, Sighting]] = defaultdict(dict)
    for digest in digests:
        for kind, what, item in _findings(digest):
            # A file's name is relative, and means one file only within one folder.
            where = digest.folder if kind == "reread" else ""
            seen[kind, what, where].setdefault(digest.id, Sighting(item.lines, digest.id))
    found = [Shared(*key[:2], list(each.values())) for key, each in seen.items() if len(each) > 1]
    return sorted(found, key=lambda one: -len(one.seen))


def _findings(digest: Digest) -> Iterator[tuple[str, str, Item]]:
    yield from (("jouet", f"{item.command}: {item.detail}", item) for item in digest.jouet)
    yield from (("corrected", item.after, item) for item in digest.corrections if item.after)
    yield from (("failed", item.shape, item) for item in digest.failures)
    yield from (("slow", item.command, item) for item in digest.long_calls)
    yield from (("reread", item.what, item) for item in digest.rereads)
    yield from (("retyped", item.what, item) for item in digest.retyped)
