"""Finding in git the version of a dep that a note was verified against."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from jouet.checkout import Checkout
from jouet.notes.code import MAX_FILE_BYTES, Code, is_plain
from jouet.notes.record import Dep
from jouet.symbols import Outline

MAX_COMMITS_SEARCHED = 10


class Version(NamedTuple):
    text: str
    """Of the dep."""
    outline: Outline
    """Of its whole file."""


def verified(checkout: Checkout, code: Code, dep: Dep, commit: str | None) -> Version | None:
    """Only a version with one of the dep's hashes will do: a diff from any other would mislead."""
    if not is_plain(dep.path):
        return None
    for candidate in _commits(checkout, dep.path, commit):
        shown = checkout.repository.attempt("cat-file", "blob", f"{candidate}:{dep.path}")
        if shown.returncode or len(shown.stdout) > MAX_FILE_BYTES:
            continue
        outline = code.outline_of(dep.path, shown.stdout)
        text = shown.stdout.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        if not dep.symbol and outline.hash in dep.hashes:
            return Version(text, outline)
        if (found := outline.definitions.get(dep.symbol or "")) and found.hash in dep.hashes:
            lines = text.split("\n")
            spans = ("\n".join(lines[first - 1 : last]) for first, last in found.spans)
            return Version("\n".join(spans), outline)
    return None


def _commits(checkout: Checkout, path: str, verified_commit: str | None) -> Iterator[str]:
    """Code that was uncommitted then, or has been rebased since, is often in a later commit."""
    if verified_commit and re.fullmatch("[0-9a-f]{7,64}", verified_commit):
        yield verified_commit
    latest = ("rev-list", f"--max-count={MAX_COMMITS_SEARCHED}", "HEAD", "--", f":(literal){path}")
    yield from checkout.repository.attempt(*latest).stdout.decode().split()
