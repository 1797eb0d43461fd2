"""Following renamed files at an edit, where a search is made only if a file is gone."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cache

from jouet.notes.code import Code
from jouet.notes.freshness import Verdict, difference, judge
from jouet.notes.index import Index
from jouet.notes.record import Dep, Note
from jouet.symbols import language_of


def arrived_in(index: Index, paths: Sequence[str], kinds: Sequence[str]) -> Iterator[Note]:
    """The notes on a file that is gone whose code is now in one of `paths`, if only as a copy."""
    code, data = index.code, cache(index.code.data)

    def is_in(dep: Dep, path: str) -> bool:
        if language_of(path) != language_of(dep.path):
            return False
        # Looking for the name first spares most edits the parser.
        name = (dep.symbol or "").rpartition(".")[2].encode()
        return name in (data(path) or b"") and not difference(code, dep, path)

    root = code.worktree.root
    for gone in (path for path in index.paths() if not os.path.exists(f"{root}/{path}")):
        for note in index.resting_on(gone):
            left = (dep for dep in note.deps if dep.path == gone)
            if note.kind in kinds and any(is_in(dep, path) for dep in left for path in paths):
                yield note


def judge_at_edit(code: Code, note: Note) -> Verdict:
    verdict = judge(code, note, follow=False)
    if verdict.changed and all(change.how == "file_removed" for change in verdict.changed):
        return judge(code, note)
    return verdict
