"""Finding in git the version of a dep that a note was verified against."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from typing import NamedTuple

from jouet.checkout import Checkout
from jouet.notes import commits
from jouet.notes.code import Code, is_plain, text_in
from jouet.notes.freshness import version
from jouet.notes.record import Dep
from jouet.redact import redact
from jouet.symbols import Outline

MAX_COMMITS_SEARCHED = 10
MAX_DIFFED_CHARACTERS = 200_000


class Version(NamedTuple):
    text: str
    """Of the dep."""
    outline: Outline
    """Of its whole file."""

    def diff(self, now: str) -> str | None:
        """Redacted. None if either text is too large."""
        if max(len(self.text), len(now)) > MAX_DIFFED_CHARACTERS:
            return None
        # A hunk may begin inside a secret of many lines, where it could no longer be recognised.
        before, after = (redact(text).splitlines() for text in (self.text, now))
        return "\n".join(list(difflib.unified_diff(before, after, lineterm=""))[2:])


def verified(checkout: Checkout, code: Code, dep: Dep, commit: str | None) -> Version | None:
    """Only a version with one of the dep's hashes will do: a diff from any other would mislead."""
    if not is_plain(dep.path):
        return None
    for candidate in _commits(checkout, dep.path, commit):
        if (data := commits.file_at(checkout.repository, candidate, dep.path)) is not None:
            outline = code.outline_of(dep.path, data)
            if version(outline, dep.symbol) in dep.hashes:
                return Version(text_in(data, outline.definitions.get(dep.symbol or "")), outline)
    return None


def _commits(checkout: Checkout, path: str, verified_commit: str | None) -> Iterator[str]:
    """Code that was uncommitted then, or has been rebased since, is often in a later commit."""
    if verified_commit and commits.is_id(verified_commit):
        yield verified_commit
    latest = ("rev-list", f"--max-count={MAX_COMMITS_SEARCHED}", "HEAD", "--", f":(literal){path}")
    yield from checkout.repository.attempt(*latest).stdout.decode().split()
