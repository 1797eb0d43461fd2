"""This package keeps code notes, which are claims about the code that know when they are stale.

A note is stored in `refs/jouet/notes` with the hashes of the code that it depends on. Whether it is
fresh is worked out for each worktree and never stored. Readers go through `index`, which loads no
git library, and writers through `store`. Start with `record`, `freshness` and `serving`.

    To write a note      adding, draft, validate, dependencies, links, editing, feedback, archive
    To import some       importing
    To store it          record, store, merging, index, index_update, word_index
    To read the code     code, code_cache, project_files, symbols/, call_graph, code_lookup
    To check a note      freshness, checking, moved_code, trace_moves
    To find and serve    search/, semantic/, serving, answer, listing, skills_by_file
    To count their use   usage, usage_report, holdout, holdout_effect
    To have a model help learning/
"""

from __future__ import annotations

from jouet.base.places import Worktree
from jouet.store import refs

COLLECTION = "notes"


def mark(worktree: Worktree) -> bytes:
    return refs.mark(worktree, COLLECTION)
