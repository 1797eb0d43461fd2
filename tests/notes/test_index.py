import shutil

import pytest

from jouet.notes import index, shelving, store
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
    damage(index.place(caller_in(repo)))

    assert titles(repo) == ["First"]


def test_it_follows_a_ref_that_was_packed_and_then_deleted(repo, note):
    repo.git("pack-refs", "--all")
    assert titles(repo) == ["First"]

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

    with pytest.raises(index.NotReady):
        titles(repo, patient=False)

    assert len(titles(repo)) == 30


def test_notes_are_read_where_the_cache_cannot_be_written(repo, note, home):
    add_note(repo, "Second")
    shelving.remove(checkout_of(repo), [note.id])
    add_note(repo, "Third")
    write_behind_its_back(repo, {"broken": {}})

    listed = run(*read_only(home), BIN / "jouet", "notes", "list", "--json", cwd=repo)

    assert [each["title"] for each in listed.json["notes"]] == ["Second", "Third"]
