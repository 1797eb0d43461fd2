import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from jouet.base import locks
from jouet.notes import archive, index, index_update, store
from jouet.notes.index import Index
from tests.support.notes import (
    add_note,
    add_notes,
    caller_in,
    checkout_of,
    sample_project,
    typed_note,
)
from tests.support.readonly import read_only
from tests.support.repos import Repo
from tests.support.sandbox import BIN, run


def titles(repo, **options):
    return sorted(note.title for note in index.using(caller_in(repo), Index.notes, **options))


def write_behind_its_back(repo, changes):
    """As a fetch or an older jouet would."""
    checkout_of(repo).collection("notes", dict).update(lambda _: changes, "Write")


@pytest.fixture
def note(repo):
    return add_note(sample_project(repo), "First")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 500),
        lambda path: path.write_bytes(path.read_bytes()[:8192]),
        lambda path: path.write_bytes(path.read_bytes().replace(b'"title"', b"\xff" * 7)),
    ],
)
def test_a_deleted_or_damaged_index_is_rebuilt(repo, note, damage):
    damage(index_update.place(caller_in(repo)))

    assert titles(repo) == ["First"]


def test_it_follows_a_ref_that_was_packed_and_then_deleted(repo, note):
    repo.git("pack-refs", "--all")
    assert titles(repo) == ["First"]

    shutil.rmtree(repo / ".git/jouet/store.git")  # Or its spare copy would bring the ref back.
    repo.git("update-ref", "-d", "refs/jouet/notes")
    assert titles(repo) == []


def test_it_follows_the_notes_in_a_reftable_repository(tmp_path, reftable_git):
    repo = sample_project(Repo.init(tmp_path / "tables", "--ref-format=reftable"))
    first = add_note(repo, "First")
    add_note(repo, "Second")

    write_behind_its_back(repo, {first.id: None})

    assert titles(repo) == ["Second"]


def test_it_outlives_the_version_that_it_mirrored(repo, note):
    add_note(repo, "Second")
    write_behind_its_back(repo, {note.id: None})
    store.collection(checkout_of(repo)).compact()
    repo.git("gc", "--prune=now", "--quiet")

    assert titles(repo) == ["Second"]


def test_a_damaged_note_is_named_and_costs_no_other(repo, note):
    write_behind_its_back(repo, {"broken": {"title": 3}})

    assert titles(repo) == ["First"]
    assert "record broken is damaged" in index.using(caller_in(repo), Index.damaged)[0]


def test_a_hook_does_not_wait_for_a_large_rebuild(repo):
    add_notes(sample_project(repo), [typed_note(f"Note {n}") for n in range(30)])
    shutil.rmtree(caller_in(repo).places.cache)

    with pytest.raises(index_update.NotReady):
        titles(repo, patient=False)

    assert len(titles(repo)) == 30


def test_notes_are_read_where_the_cache_cannot_be_written(repo, note, home):
    add_note(repo, "Second")
    archive.remove(checkout_of(repo), [note.id])
    add_note(repo, "Third")
    write_behind_its_back(repo, {"broken": {}})

    listed = run(*read_only(home), BIN / "jouet", "notes", "list", "--json", cwd=repo)

    assert [each["title"] for each in listed.json["notes"]] == ["Second", "Third"]


def test_a_suspended_writer_keeps_nobody_from_the_notes(repo, note, monkeypatch):
    monkeypatch.setattr(index_update, "PATIENCE_SECONDS", 0)

    with locks.locked(index_update.place(caller_in(repo)).with_suffix(".lock"), 0):
        add_note(repo, "Second")
        assert titles(repo) == ["First", "Second"]


def test_an_index_that_stays_locked_is_not_waited_for_without_end(repo, note, monkeypatch):
    connect = index_update.connect
    monkeypatch.setattr(index, "connect", lambda path, patience=0: connect(path, 0))

    with closing(sqlite3.connect(index_update.place(caller_in(repo)))) as other:
        other.execute("BEGIN EXCLUSIVE")
        with closing(index_update.catch_up(caller_in(repo), patient=True)) as db:
            assert Index(caller_in(repo), db).count() == 1


def test_a_child_that_inherited_a_lock_does_not_keep_it(tmp_path):
    waiting, done = os.pipe()
    with locks.locked(tmp_path / "lock", 0):
        if (child := os.fork()) == 0:
            os.read(waiting, 1)
            os._exit(0)

    with (tmp_path / "lock").open() as lock:
        free = locks.take(lock.fileno())
    os.write(done, b".")
    os.waitpid(child, 0)
    os.close(waiting)
    os.close(done)
    assert free


def cached(repo):
    files = caller_in(repo).places.cache.rglob("*")
    return b"".join(path.read_bytes() for path in files if path.is_file())


def test_a_removed_note_leaves_no_word_in_the_cache(repo, note):
    private = add_note(repo, "Second", "It was built for xylophon.")
    assert b"xylophon" in cached(repo)

    archive.remove(checkout_of(repo), [private.id])

    assert b"xylophon" not in cached(repo)


@pytest.mark.parametrize("command", ["compact", "purge"])
def test_erasing_state_erases_the_index_of_any_version(repo, note, jouet, command):
    place = index_update.place(caller_in(repo))
    shutil.copy(place, place.with_stem(f"{place.stem}0"))

    jouet("state", command, "--yes")

    assert note.body.encode() not in cached(repo)
    assert titles(repo) == (["First"] if command == "compact" else [])
