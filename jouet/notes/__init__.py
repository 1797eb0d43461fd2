"""This package keeps code notes, which are claims about the code that know when they are stale.

A note is stored in `refs/jouet/notes` with the hashes of the code that it rests on. Whether it is
fresh is worked out for each worktree and never stored. Readers go through `index`, which loads no
git library, and writers through `store`. Start with `record`, `freshness` and `serving`.

What is kept
    record, store, ids    a note, its collection, and which note the start of an id means
    index, indexing, ref  the mirror in SQLite, its writer, and noticing that it is behind
    merging               a note that two clones changed

The code
    code, code_cache      a worktree's files and their outlines, kept between processes
    project, commits      the files that a note may rest on, and what git has of them
    freshness, moves/     one note's status here, and where its code has gone
    checking, glance      the status of every note, quickly

Writing
    batch, draft, intake  JSON becomes a draft, and a draft a note that is fit to store
    pointers, anchors     the names in a body, and the hashed deps that they make
    links, confidence     notes on the same code, and the trust in a note
    adding, editing, edit_page, confirming, feedback, shelving: a way each to change the store

Reading
    search/, semantic/    ranking by words, and by meaning
    serving, answer       the notes for a request or an edit
    block, already_told   their text for a model, and what a session has had
    graph/                a definition with its callers, callees and notes
    listing, browsing, full_text: notes for a person
    usage, usage_report, usage_savings: what was served, and what that may have saved
"""

from __future__ import annotations

from jouet.base.places import Worktree
from jouet.store import refs

COLLECTION = "notes"


def mark(worktree: Worktree) -> bytes:
    return refs.mark(worktree, COLLECTION)
