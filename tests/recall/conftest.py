"""Past sessions of the test's repository, and questions about them asked in this process."""

import subprocess

import pytest

from jouet.recall import hits, seen
from tests.support.notes import caller_in
from tests.support.transcripts import Claude


@pytest.fixture
def session(home, repo):
    """`session("s1").prompt(...).write()` leaves a transcript of Claude Code's."""
    return lambda id, cwd=repo.path, **options: Claude(home, id, cwd, **options)


def search(where, text="", env=None, **options):
    return hits.search(caller_in(where, **env or {}), hits.Query(text, **options)).hits


def ids(where, text="", **options):
    return [hit.id for hit in search(where, text, **options)]


def hooked(where, session_id):
    """Leave the mark that a hook would."""
    seen.note(caller_in(where), session_id)


def stored_text(home):
    """Every object in recall's store, reachable or not, and every file of its cache."""
    store = home / ".local/share/jouet/recall/store.git"
    objects = subprocess.check_output(
        ["git", "cat-file", "--batch-all-objects", "--batch"], cwd=store
    )
    cached = (path.read_bytes() for path in (home / ".cache/jouet").rglob("*") if path.is_file())
    return b"".join([objects, *cached]).decode(errors="replace")
